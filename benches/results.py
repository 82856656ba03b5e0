"""Results as text, as a table and as a chart."""

import os
import platform
import re
import subprocess
import tempfile
from dataclasses import dataclass
from html import escape
from pathlib import Path

from lab import ROOT
from rows import ROWS, Row

PAGE = ROOT / "docs/performance.md"
CHART = PAGE.with_suffix(".svg")
HEADER = ["Work", "Figure", "Baseline", "Its figure", "Ratio", "Target", "Result"]


@dataclass(frozen=True)
class Result:
    row: Row
    figure: float
    baselines: list[float]

    @property
    def judged(self) -> float:
        return self.figure / self.baselines[0] if self.baselines else self.figure

    @property
    def met(self) -> bool:
        return self.row.target is not None and self.judged <= self.row.target

    def amount(self, figure: float) -> str:
        digits = f"{figure:,.0f}" if figure >= 100 else f"{figure:#.3g}"
        return f"{digits} {self.row.unit}"

    def cells(self) -> list[list[str]]:
        """One line under HEADER for each baseline."""
        row = self.row
        beside = [
            [side.label, self.amount(figure), f"{self.figure / figure:.2f}×"]
            for side, figure in zip(row.baselines, self.baselines, strict=True)
        ]
        target = f"≤ {row.target}×" if beside else f"≤ {row.target} {row.unit}"
        first, *others = beside or [["", "", ""]]
        verdict = [target, "met" if self.met else "missed"] if row.target else ["", ""]
        return [
            [row.work.label, self.amount(self.figure), *first, *verdict],
            *(["", "", *other, "", ""] for other in others),
        ]


def aligned(cells: list[str]) -> str:
    return "{:<56}{:>10}  {:<31}{:>10}{:>8}  {:<9}{}".format(*cells).rstrip()


def machine() -> str:
    def output(*command: str) -> str:
        return subprocess.check_output(command, text=True).strip()

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    files = output("df", "--output=fstype", tempfile.gettempdir()).split()[-1]
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores; "
        f"Linux {platform.release().split('-')[0]}, {files}; "
        f"Rust {output('rustc', '-V').split()[1]}, Python {platform.python_version()}, "
        f"Node {output('node', '-v').lstrip('v')}."
    )


def chart(lines: list[list[str]]) -> str:
    """A bar for each line of the table that has a ratio and a target."""
    bars = [
        (f"{work} ÷ {baseline}", ratio, float(ratio[:-1]) / float(target[2:-1]), target, verdict)
        for work, _, baseline, _, ratio, target, verdict in lines
        if ratio and target
    ]
    left, width, step, top = 540, 260, 24, 34
    bottom = top + step * len(bars)
    scale = width / max(1, *(share for _, _, share, _, _ in bars))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {left + width + 120} {bottom + 8}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{left}" y="18">Time ÷ baseline; shorter is better. Line: each target.</text>',
    ]
    for index, (label, ratio, share, target, verdict) in enumerate(bars):
        y, bar = top + step * index, share * scale
        colour = "#3b7dd8" if verdict == "met" else "#d9730d"
        parts += [
            f'<text x="{left - 8}" y="{y + 12}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{left}" y="{y}" width="{bar:.0f}" height="16" fill="{colour}"/>',
            f'<text x="{left + max(bar, scale) + 6:.0f}" y="{y + 12}">{ratio} ({target})</text>',
        ]
    line = f'<path d="M{left + scale:.0f} {top - 6}V{bottom}" stroke="black" stroke-width="2"/>'
    return "\n".join([*parts, line, "</svg>\n"])


def published(figures: str) -> dict[str, list[list[str]]]:
    """The lines of the page's table, by the work that they belong to."""
    rows: dict[str, list[list[str]]] = {}
    work = ""
    for line in re.findall(r"^\| (.*) \|$", figures, re.M):
        cells = line.split(" | ")
        work = cells[0] or work
        rows.setdefault(work, []).append(cells)
    return rows


def publish(results: list[Result]) -> None:
    """Rewrites these rows between the page's two markers, keeps the others, and draws them all."""
    marker = "<!-- figures -->\n"
    before, figures, after = PAGE.read_text().split(marker)
    rows = published(figures) | {it.row.work.label: it.cells() for it in results}
    lines = [cells for row in ROWS for cells in rows.get(row.work.label, [])]
    rule = ["---", "--:", "---", "--:", "--:", "---", "---"]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in (HEADER, rule, *lines))
    PAGE.write_text(f"{before}{marker}{table}\n\nMeasured on: {machine()}\n{marker}{after}")
    CHART.write_text(chart(lines))
