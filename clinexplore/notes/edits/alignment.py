"""What two sequences have in common, in time that grows only with their length."""

from collections.abc import Iterator, Sequence

_BLOCK = 4000  # items aligned at once; memory grows with its square


def common(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Positions of equal items, in order. They are the most possible where both sequences fit in one block."""
    i = j = 0
    while i < len(first) and j < len(second):
        last = len(first) - i <= _BLOCK and len(second) - j <= _BLOCK
        trusted = _BLOCK if last else _BLOCK // 2  # pairs near a block's end were chosen without seeing what follows
        step = trusted, trusted
        for a, b in reversed(list(_longest_common(first[i : i + _BLOCK], second[j : j + _BLOCK]))):
            if max(a, b) >= trusted:
                step = a, b
                break
            yield i + a, j + b
        i, j = i + step[0], j + step[1]


def _longest_common(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[int, int]]:
    """A longest common subsequence, with a row of the table in one integer. difflib is cubic on repetitive text."""
    where: dict[str, int] = {}
    for i, key in enumerate(first):
        where[key] = where.get(key, 0) | 1 << i
    ones = (1 << len(first)) - 1
    rows = [ones]  # bit i of row j is 0 if first[i] lengthens what first[:i] has in common with second[:j]
    for key in second:
        matches = rows[-1] & where.get(key, 0)
        rows.append(((rows[-1] + matches) | (rows[-1] - matches)) & ones)
    i, j = len(first), len(second)
    while i and j:
        if first[i - 1] == second[j - 1]:
            i, j = i - 1, j - 1
            yield i, j
        elif rows[j] >> (i - 1) & 1:
            i -= 1
        else:
            j -= 1
