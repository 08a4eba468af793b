"""Keep a spreadsheet that opens a CSV file from running users' text as a formula."""

import re

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
# Where the list separator is the semicolon, a spreadsheet ignores our quotes, and so starts a cell at each semicolon
# and line. A line of a note often starts with a dash, and is let be unless it could call a function or a program.
_FORMULA = re.compile(
    r"""(?:\A|(?<=;))(?=[\s"]*+[=+\-@])
      | (?<=[\r\n\t])(?=[ "]*+(?:=|[+\-@][^\r\n\t]*?(?:[|!]|\w\()))""",
    re.VERBOSE,
)


def no_formula(text: str) -> str:
    """An apostrophe goes before whatever could start a formula. A plain number, such as -5, stays as it is."""
    return text if _NUMBER.fullmatch(text) else _FORMULA.sub("'", text)
