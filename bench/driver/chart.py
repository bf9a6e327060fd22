"""The ratios as an SVG bar chart, on a logarithmic scale around "equal"."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from .model import Result

_WIDTH, _PLOT_LEFT, _PLOT_RIGHT = 980, 620, 920
_TOP, _LINE_HEIGHT = 56, 22
# It paints its own background, so it is legible even where a page's theme is not the system's.
_STYLE = """<style>
  text { font-family: system-ui, sans-serif; font-size: 12px }
  .title { font-size: 14px; font-weight: 600 }
  text, .target { fill: #1f2328 } .faint { fill: #59636e }
  .paper { fill: #ffffff } .grid { fill: #d1d9e0 }
  .good { fill: #0969da } .bad { fill: #bc4c00 }
  @media (prefers-color-scheme: dark) {
    text, .target { fill: #f0f6fc } .faint { fill: #9198a1 }
    .paper { fill: #0d1117 } .grid { fill: #3d444d }
    .good { fill: #4493f8 } .bad { fill: #f0883e }
  }
</style>"""


def _advantage(result: Result, ratio: float) -> float:
    """Doublings in onehop's favour."""
    return math.log2(ratio) * (1 if result.line.metric.higher_is_better else -1)


def _box(style: str, x: float, y: float, width: float, height: float) -> str:
    return f'<rect class="{style}" x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}"/>'


def _text(style: str, x: float, y: float, words: str, anchor: str = "start") -> str:
    place = f'x="{x:.1f}" y="{y}" text-anchor="{anchor}"'
    return f'<text class="{style}" {place}>{escape(words, quote=False)}</text>'


def _shapes(results: Sequence[Result]) -> Iterator[str]:
    bars = [
        (result, _advantage(result, result.ratio)) for result in results if result.ratio
    ]
    marks = [0.0, 1.0, *(advantage for _, advantage in bars)]
    marks += [_advantage(result, result.line.target or 1) for result, _ in bars]
    low, high = math.floor(min(marks)), math.ceil(max(marks))
    bottom = _TOP + len(bars) * _LINE_HEIGHT

    def x(advantage: float) -> float:
        return _PLOT_LEFT + (advantage - low) / (high - low) * (
            _PLOT_RIGHT - _PLOT_LEFT
        )

    size = f'viewBox="0 0 {_WIDTH} {bottom + 12}" width="{_WIDTH}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">'
    yield _STYLE
    yield _box("paper", 0, 0, _WIDTH, bottom + 12)
    yield _text("title", 12, 24, "How many times better onehop is")
    if any(result.line.target for result, _ in bars):
        yield _text(
            "faint", 12, 42, "A tick marks the target. An orange bar falls short of it."
        )
    for doubling in range(low, high + 1):
        yield _box("grid", x(doubling), _TOP - 4, 1, bottom - _TOP + 4)
        label = f"{2**doubling}x" if doubling >= 0 else f"1/{2**-doubling}"
        yield _text("faint", x(doubling), _TOP - 10, label, "middle")

    for index, (result, advantage) in enumerate(bars):
        y, line = _TOP + index * _LINE_HEIGHT, result.line
        good = advantage >= 0 if result.met is None else result.met
        left, right = sorted((x(0), x(advantage)))
        if index == 0 or bars[index - 1][0].work != result.work:
            yield _text("work", 12, y + 15, result.work)
        yield _text(
            "faint", _PLOT_LEFT - 10, y + 15, f"{line.metric.value}, {line.peer}", "end"
        )
        yield _box("good" if good else "bad", left, y + 5, max(right - left, 2), 12)
        if line.target:
            yield _box("target", x(_advantage(result, line.target)) - 1, y + 2, 2, 18)
        yield _text("ratio", _WIDTH - 12, y + 15, f"{2**advantage:.2f}x", "end")
    yield "</svg>\n"


def svg(results: Sequence[Result]) -> str:
    return "\n".join(_shapes(results))
