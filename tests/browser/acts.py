"""What a visitor does, by the names on the page."""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def upload(page, button, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(files)


def saved(page, button, folder):
    with page.expect_download() as download:
        press(page, button)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path
