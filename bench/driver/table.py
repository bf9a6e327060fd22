"""Results as a Markdown table."""

from collections.abc import Sequence
from statistics import median

from .model import Result

_HEADINGS = ("Work", "Measure", "onehop", "Against", "Theirs", "Ratio", "Target", "Met")


def number(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def _median_and_spread(values: Sequence[float]) -> str:
    if not values:
        return "none seen"
    middle = median(values)
    if len(values) == 1 or middle == 0:
        return number(middle)
    return f"{number(middle)} ±{(max(values) - min(values)) / 2 / abs(middle):.0%}"


def _target(result: Result) -> str:
    line = result.line
    if line.target is None:
        return ""
    return f"{'≥' if line.metric.higher_is_better else '≤'} {line.target:g}{'x' if line.peer else ''}"


def _cells(result: Result, starts_row: bool) -> tuple[str, ...]:
    return (
        result.work if starts_row else "",
        result.line.metric.value,
        _median_and_spread(result.ours),
        result.line.peer or "",
        _median_and_spread(result.theirs) if result.line.peer else "",
        "" if result.ratio is None else f"{result.ratio:.2f}x",
        _target(result),
        {True: "yes", False: "**no**", None: ""}[result.met],
    )


def markdown(results: Sequence[Result]) -> str:
    body = [
        _cells(result, index == 0 or results[index - 1].work != result.work)
        for index, result in enumerate(results)
    ]
    return aligned(_HEADINGS, body)


def aligned(headings: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    """Without the columns that are empty."""
    columns = []
    for heading, *cells in zip(headings, *body, strict=True):
        if any(cells):
            width = max(map(len, (heading, *cells)))
            columns.append(
                [cell.ljust(width) for cell in (heading, "-" * width, *cells)]
            )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True))
