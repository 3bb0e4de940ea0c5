"""Draws pods a second against running pods, for the mixed workload."""

import math

from .results import Results, Run

_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 560, 50, 330
# Name, colour and dashes of each line.
_LINES = {
    "limit": ("Binding limit", "#777777", "5 4"),
    "loop": ("own loop", "#1a7f37", "none"),
    "offload": ("offload", "#0b62c4", "none"),
    "stock": ("kube-scheduler", "#c2500a", "none"),
}


def _step(highest: float) -> float:
    """A round distance between grid lines, giving at most six."""
    power = float(10 ** math.floor(math.log10(highest / 6)))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor * 6 >= highest)


def _text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#333333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def chart(results: Results) -> str:
    """An SVG image of the largest cluster measured. Empty with fewer than two sizes."""
    runs = [r for r in results.runs if r.scenario.workload == "mixed" and r.contender in _LINES]
    nodes = max((run.scenario.nodes for run in runs), default=0)
    runs = [run for run in runs if run.scenario.nodes == nodes and run.rate > 0]
    runs.sort(key=lambda run: run.scenario.running)
    sizes = sorted({run.scenario.running for run in runs})
    if len(sizes) < 2:
        return ""
    highest = max(run.rate for run in runs)
    step = _step(highest)
    steps = math.ceil(highest / step)

    def x(running: int) -> float:
        return _LEFT + (_RIGHT - _LEFT) * running / sizes[-1]

    def y(rate: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * rate / (steps * step)

    def point(run: Run) -> str:
        return f"{x(run.scenario.running):.0f},{y(run.rate):.0f}"

    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 385" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="740" height="385" fill="white"/>',
        _text(_LEFT, 28, f"Pods scheduled a second: mixed workload, {nodes:,} nodes", "start"),
        _text((_LEFT + _RIGHT) / 2, _BOTTOM + 42, "running pods"),
        *(_text(x(size), _BOTTOM + 20, f"{size:,}") for size in sizes),
    ]
    for rate in (step * index for index in range(steps + 1)):
        parts.append(f'<path d="M{_LEFT},{y(rate):.0f}H{_RIGHT}" stroke="#dddddd"/>')
        parts.append(_text(_LEFT - 8, y(rate) + 4, f"{rate:g}", "end"))
    lines = {name: [run for run in runs if run.contender == name] for name in _LINES}
    label_y = 0.0
    for line in sorted(filter(None, lines.values()), key=lambda line: -line[-1].rate):
        name, colour, dashes = _LINES[line[-1].contender]
        parts.append(
            f'<polyline points="{" ".join(map(point, line))}" fill="none" stroke="{colour}" '
            f'stroke-width="2" stroke-dasharray="{dashes}"/>'
        )
        parts += (
            f'<circle r="4" transform="translate({point(r)})" fill="{colour}"/>' for r in line
        )
        # Labels of lines that end close together must not overlap.
        label_y = max(y(line[-1].rate) + 4, label_y + 16)
        parts.append(_text(_RIGHT + 12, label_y, f"{name}: {line[-1].rate:.0f}", "start", colour))
    return "\n".join([*parts, "</svg>\n"])
