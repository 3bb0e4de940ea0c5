"""Checks that includes in src/ point only down the list of its folders."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. Folders that share a row may not include each other.
ROWS = [
    ["base"],
    ["model", "codec", "cel"],
    ["index", "kube"],
    ["rules"],
    ["client"],
    ["workloads"],
    ["engine"],
    ["extender", "scheduler", "rebalance", "shadow", "insight", "compose"],
    ["server"],
    ["cli"],
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders}

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"]+)"', re.MULTILINE)


def includes(file: Path) -> Iterator[tuple[int, str]]:
    """Yields the line and the name of each quoted include."""
    text = file.read_text()
    for match in _INCLUDE.finditer(text):
        yield text.count("\n", 0, match.start()) + 1, match[1]


def faults(source: Path) -> Iterator[str]:
    for file in sorted([*source.rglob("*.h"), *source.rglob("*.cc")]):
        layer = file.relative_to(source).parts[0]
        if layer not in ROW_OF:
            yield f"{file}: {layer} is not one of the folders {', '.join(ROW_OF)}"
            continue
        forbidden = {folder for folder, row in ROW_OF.items() if row >= ROW_OF[layer]} - {layer}
        forbidden |= {"..", "src", "tests"}
        for line, name in includes(file):
            if name.split("/")[0] in forbidden:
                yield f"{file}:{line}: {layer} may not include {name}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path("src"))) or None)
