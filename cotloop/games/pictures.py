"""SVG pictures of boards and stacks. The report's style sheet gives the colours."""

from collections.abc import Sequence
from typing import NamedTuple

MARGIN = 16
WIDTH = 240


class Cell(NamedTuple):
    text: str = ""
    style: str = ""
    move: str | None = None
    """The move that the report may colour this cell for."""


def grid(rows: Sequence[Sequence[Cell]], top: Sequence[str] = (), left: Sequence[str] = ()) -> str:
    side = min(40, (WIDTH - MARGIN) // len(rows[0]))

    def middle(index: int) -> float:
        return MARGIN + side * (index + 0.5)

    shapes = [f'<text class="axis" x="{middle(column)}" y="11">{name}</text>' for column, name in enumerate(top)]
    shapes += [f'<text class="axis" x="7" y="{middle(row) + 4}">{name}</text>' for row, name in enumerate(left)]
    for row, cells in enumerate(rows):
        for column, (text, style, move) in enumerate(cells):
            box = (
                f'<rect x="{MARGIN + side * column}" y="{MARGIN + side * row}" width="{side - 1}" height="{side - 1}"/>'
            )
            size = side * (0.3 if move else 0.8 if len(text) == 1 else 0.5)
            place = f'x="{middle(column)}" y="{middle(row) + size / 3:.0f}" style="font-size:{size:.0f}px"'
            named, written = f' data-move="{move}"' if move else "", f"<text {place}>{text}</text>" * bool(text or move)
            shapes.append(f'<g class="{style}"{named}>{box}{written}</g>')
    return _svg(shapes, MARGIN + side * len(rows))


def stacks(piles: Sequence[Sequence[tuple[str, float]]], names: Sequence[str], tallest: int, caption: str) -> str:
    """Each pile lists its pieces from the bottom, as a label and a share of the full width."""
    room, floor = WIDTH / len(piles), 18 * tallest + 6
    shapes = [f'<text x="{WIDTH / 2}" y="{floor + 36}">{caption}</text>']
    for number, (pile, name) in enumerate(zip(piles, names, strict=True)):
        centre = room * (number + 0.5)
        shapes.append(f'<rect x="{centre - room / 2 + 2:.0f}" y="{floor}" width="{room - 4:.0f}" height="4"/>')
        shapes.append(f'<text class="axis" x="{centre:.0f}" y="{floor + 17}">{name}</text>')
        for level, (label, share) in enumerate(pile, 1):
            width, top = share * (room - 6), floor - 18 * level
            shapes.append(
                f'<g class="dark"><rect x="{centre - width / 2:.0f}" y="{top}" width="{width:.0f}" height="17" rx="4"/>'
                f'<text x="{centre:.0f}" y="{top + 13}">{label}</text></g>'
            )
    return _svg(shapes, floor + 42)


def _svg(shapes: Sequence[str], height: float) -> str:
    return f'<svg viewBox="0 0 {WIDTH} {height}">{"".join(shapes)}</svg>'
