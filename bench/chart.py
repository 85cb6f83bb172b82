#!/usr/bin/env python3
"""Draws docs/performance.png from the tables in docs/performance.md. It needs matplotlib."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
# Each panel is a section of the page, and a column of that section's first table.
PANELS = [("H200", "Ratio"), ("CPUs", "Xeon")]


def ratios(section: str, column: str) -> dict[str, float]:
    """The rows that have a ratio in that column, by their first cell."""
    text = PAGE.read_text().split(f"\n## {section}\n")[1]
    table = re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE)[0]
    heading, _, *rows = (
        [cell.strip() for cell in row.split("|")[1:]] for row in table.splitlines()
    )
    cells = {row[0].replace("`", ""): row[heading.index(column)] for row in rows}
    return {work: float(cell[:-1]) for work, cell in cells.items() if cell.endswith("×")}


def main() -> None:
    figure, panels = plt.subplots(1, len(PANELS), figsize=(11, 6.5), layout="constrained")
    for panel, (section, column) in zip(panels, PANELS, strict=True):
        rows = ratios(section, column)
        bars = panel.barh(list(rows), list(rows.values()), color="#3b6ea5")
        panel.bar_label(bars, fmt="%.2f", padding=2, fontsize=8)
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set(title=section if column == "Ratio" else column, xlabel="baseline's time ÷ Weft's")
        panel.margins(x=0.1, y=0.01)
        panel.invert_yaxis()
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(PAGE.with_suffix(".png"), dpi=90)


if __name__ == "__main__":
    main()
