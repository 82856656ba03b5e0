"""Draws a terminal's screen as an SVG picture, such as docs/top.svg.

tmux capture-pane -e -N -p | python3 scripts/screen_to_svg.py 'What it shows' > docs/top.svg
"""

import argparse
import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape

CELL, LINE, MARGIN = 8.4, 20, 16
PAPER, INK, FAINT, BAR = "#1c2128", "#d8dee9", "#8b949e", "#39424e"
COLOURS = (PAPER, "#f47067", "#6bc46d", "#f0c050", "#6cb6ff", "#dcbdfb", "#56d4dd", INK)
FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"


@dataclass(frozen=True)
class Pen:
    colour: str | None = None
    bold: bool = False
    dim: bool = False
    reverse: bool = False

    def after(self, sequence: str) -> "Pen":
        """Applies the parameters of one SGR sequence. It knows those that the command writes."""
        pen = self
        for code in re.sub(r"\b38;5;([0-7])\b", r"3\1", sequence).split(";"):
            match int(code or 0):
                case 0:
                    pen = Pen()
                case 1:
                    pen = replace(pen, bold=True)
                case 2:
                    pen = replace(pen, dim=True)
                case 22:
                    pen = replace(pen, bold=False, dim=False)
                case 7 | 27 as number:
                    pen = replace(pen, reverse=number == 7)
                case 39:
                    pen = replace(pen, colour=None)
                case 49:
                    pass
                case number if 30 <= number <= 37:
                    pen = replace(pen, colour=COLOURS[number - 30])
                case _:
                    sys.exit(f"cannot draw the style {sequence}")
        return pen

    def attributes(self) -> str:
        fill = self.colour or (FAINT if self.dim else None)
        return (f' fill="{fill}"' if fill else "") + (' font-weight="bold"' if self.bold else "")


def cells(text: str) -> int:
    letters = (it for it in text if unicodedata.category(it) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(it) in "WF" else 1 for it in letters)


def runs(lines: list[str]) -> Iterator[tuple[int, int, Pen, str]]:
    """The row, column and pen of each stretch of text. A pen carries over to the next line."""
    pen = Pen()
    for row, line in enumerate(lines):
        column = 0
        for index, part in enumerate(re.split(r"\x1b\[([\d;]*)m", line)):
            if index % 2:
                pen = pen.after(part)
            elif part:
                yield row, column, pen, part
                column += cells(part)


def picture(screen: str, title: str) -> str:
    lines = screen.splitlines()
    shapes, columns = [], 0
    for row, column, pen, text in runs(lines):
        x, top = MARGIN + column * CELL, MARGIN - 2 + row * LINE
        columns = max(columns, column + cells(text))
        if pen.reverse:
            size = f'width="{cells(text) * CELL:.1f}" height="{LINE}"'
            shapes.append(f'<rect x="{x:.1f}" y="{top}" {size} fill="{BAR}"/>')
        # SVG would close up the gaps between columns, so each is placed by itself.
        for words in re.finditer(r"\S+( \S+)*", text):
            place = f'x="{x + cells(text[: words.start()]) * CELL:.1f}" y="{top + 15}"'
            length = f'textLength="{cells(words[0]) * CELL:.1f}"'
            shapes.append(f"<text {place} {length}{pen.attributes()}>{escape(words[0])}</text>")
    width, height = round(columns * CELL) + 2 * MARGIN, len(lines) * LINE + 2 * MARGIN - 4
    size = f'width="{width}" height="{height}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}"'
            ' role="img">',
            f"<title>{escape(title)}</title>",
            f'<rect {size} rx="8" fill="{PAPER}"/>',
            f'<g font-family="{FONTS}" font-size="14" fill="{INK}">',
            *shapes,
            "</g>",
            "</svg>",
        ]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("title", help="what the picture shows, for those who cannot see it")
    title = parser.parse_args().title
    print(picture(sys.stdin.read(), title))
