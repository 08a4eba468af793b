from clinexplore.ui.shelf import Shelf


def add_api(shelf: Shelf) -> None:
    pass
