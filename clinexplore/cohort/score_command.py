from clinexplore.console import Commands


def add_score(commands: Commands) -> None:
    pass
