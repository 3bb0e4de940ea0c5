"""Reads Prometheus' text format."""

import re
from collections.abc import Iterator

_SAMPLE = re.compile(r"^([a-zA-Z_:][\w:]*)(?:\{(.*)\})? (\S+)", re.MULTILINE)
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Metrics:
    """One scrape."""

    def __init__(self, text: str) -> None:
        self.text = text

    def samples(self, name: str, /, **labels: str) -> Iterator[tuple[dict[str, str], float]]:
        """Yields the labels and value of each series of `name` that has `labels`."""
        for found_name, found_labels, value in _SAMPLE.findall(self.text):
            if found_name == name:
                found = dict(_LABEL.findall(found_labels))
                if labels.items() <= found.items():
                    yield found, float(value)

    def total(self, name: str, /, **labels: str) -> float:
        """Sums the matching series. A name that the scrape lacks altogether is a KeyError."""
        if not any(self.samples(name)) and f"# TYPE {name} " not in self.text:
            raise KeyError(name)
        return sum(value for _, value in self.samples(name, **labels))
