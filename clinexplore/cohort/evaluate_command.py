from clinexplore.console import Commands


def add_evaluate(commands: Commands) -> None:
    pass
