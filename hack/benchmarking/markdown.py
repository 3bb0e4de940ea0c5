"""Tables that also read well in a terminal."""

from collections.abc import Iterable, Sequence

# The header and the rows of each table that this process has made, by its title.
MADE: dict[str, list[list[str]]] = {}


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A titled table, all but its first column set right. Empty if there are no rows."""
    lines = [header, *rows]
    if len(lines) == 1:
        return ""
    MADE[title] = [list(line) for line in lines]
    first, *widths = (max(3, *map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    cells = ([line[0].ljust(first), *map(str.rjust, line[1:], widths)] for line in lines)
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in cells)
