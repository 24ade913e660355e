#!/usr/bin/env python3
"""Draws the headline speed-ups in a CSV file of tallvec-bench as an SVG chart."""

from __future__ import annotations

import argparse
import csv
import io
import math
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

FIELDS = [
    "group",
    "operation",
    "type",
    "rows",
    "columns",
    "microseconds",
    "peer",
    "peer_microseconds",
]
COLUMN_OPERATIONS = ("dot", "nrm2", "asum", "amax", "axpby")
WIDEST_GRAM = 16
METHODS = {"cg": "CG", "bicgstab": "BiCGStab", "gmres": "GMRES"}

# Blue and orange stay apart for colour-blind readers. The chart brings its own background, so it
# reads alike on light and dark pages.
FASTER, SLOWER, INK, PAPER = "#2b6cb0", "#c2410c", "#1f2328", "#ffffff"
INCHES_PER_LINE = 0.24


class Row(NamedTuple):
    group: str
    operation: str
    rows: int
    columns: int
    peer: str
    speed_up: float


class Bar(NamedTuple):
    """Several rows are shown as their geometric mean."""

    label: str
    rows: list[Row]


class Section(NamedTuple):
    heading: str
    bars: list[Bar]


def positive(record: dict[str, str], field: str) -> float:
    try:
        value = float(record[field])
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise ValueError(f"{field} is '{record[field]}', which is not a positive number")
    return value


def count(record: dict[str, str], field: str) -> int:
    if not record[field].isdecimal():
        raise ValueError(f"{field} is '{record[field]}', which is not a count")
    return int(record[field])


def read_rows(path: Path) -> list[Row]:
    """The measurements in double precision that have a peer, other than the default mode."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file, restval="", skipinitialspace=True)
        missing = [field for field in FIELDS if field not in (reader.fieldnames or [])]
        if missing:
            raise ValueError(
                f"the first line lacks the columns {', '.join(missing)};"
                " give a file written by tallvec-bench --csv"
            )
        try:
            return [
                Row(
                    record["group"],
                    record["operation"],
                    count(record, "rows"),
                    count(record, "columns"),
                    record["peer"],
                    positive(record, "peer_microseconds") / positive(record, "microseconds"),
                )
                for record in reader
                if record["type"] == "double" and record["peer"] not in ("", "default mode")
            ]
        except ValueError as error:
            raise ValueError(f"line {reader.line_num}: {error}") from None


def by_size(row: Row) -> str:
    return f"{row.rows:,} rows"


def by_width(row: Row) -> str:
    return f"{row.columns} columns"


def by_method(row: Row) -> str:
    method, _, matrix = row.operation.partition("-")
    return f"{METHODS[method]}, {matrix.replace('poisson', 'Poisson')}"


def by_system(row: Row) -> str:
    return row.operation.removeprefix("total-").replace("-", " ")


def choose_sections(rows: list[Row]) -> list[Section]:
    def named(group: str, operation: str) -> list[Row]:
        return [row for row in rows if (row.group, row.operation) == (group, operation)]

    def means(group: str) -> list[Bar]:
        return [Bar(name, named(group, name)) for name in COLUMN_OPERATIONS if named(group, name)]

    def each(chosen: list[Row], label: Callable[[Row], str]) -> list[Bar]:
        """The rows of repeated runs share a bar."""
        texts = dict.fromkeys(map(label, chosen))
        return [Bar(text, [row for row in chosen if label(row) == text]) for text in texts]

    totals = [
        row for row in rows if row.group == "multigrid" and row.operation.startswith("total-")
    ]
    systems = each(totals, by_system)
    if len(systems) > 1:
        systems.append(Bar("geometric mean", totals))
    peers = " and ".join(dict.fromkeys(row.peer for row in totals))
    poisson = named("solvers", "cg-poisson")
    others = [
        row
        for row in rows
        if row.group in ("solvers", "methods")
        and row.operation.split("-")[0] in METHODS
        and row not in poisson
    ]
    grams = [row for row in named("blocks", "gram") if row.columns <= WIDEST_GRAM]
    reproducible = named("reproducible", "reproducible-cg-poisson")
    sections = [
        Section(f"Set-up plus solve, multigrid against {peers}", systems),
        Section("Column operations, geometric mean over shapes", means("columns")),
        Section("Jacobi CG, 3D Poisson", each(poisson, by_size)),
        Section("Other matrices and methods", each(others, by_method)),
        Section("Gram matrix", each(grams, by_width)),
        Section("Reproducible CG (the peer is not reproducible)", each(reproducible, by_size)),
    ]
    return [section for section in sections if section.bars]


def times(speed_up: float) -> str:
    """A loss is never rounded up to 1."""
    return f"{min(speed_up, 0.99) if speed_up < 1 else speed_up:.2f}x"


def mean(bar: Bar) -> float:
    return geometric_mean(row.speed_up for row in bar.rows)


def count_lines(sections: list[Section]) -> float:
    return sum(len(section.bars) + 1.5 for section in sections)


def draw_bar(axes: Axes, line: float, bar: Bar) -> None:
    """Bars grow from 1x on a scale of doublings, so a loss is as long as the same gain."""
    length, text = math.log2(mean(bar)), times(mean(bar))
    worst = min(row.speed_up for row in bar.rows)
    if len(bar.rows) > 1:
        text += f" (worst {times(worst)})"
    axes.barh(line, length, height=0.68, color=SLOWER if length < 0 else FASTER)
    axes.text(max(length, 0) + 0.05, line, text, va="center", color=SLOWER if worst < 1 else INK)
    axes.text(-0.02, line, bar.label, ha="right", va="center", transform=axes.get_yaxis_transform())


def draw_panel(axes: Axes, sections: list[Section], lengths: list[float], lines: float) -> None:
    line = 0.0
    for heading, bars in sections:
        axes.text(
            -0.42, line, heading, va="center", weight="bold", transform=axes.get_yaxis_transform()
        )
        for number, bar in enumerate(bars, 1):
            draw_bar(axes, line + number, bar)
        axes.vlines(0, line + 0.5, line + len(bars) + 0.5, color=INK, linewidth=0.8)
        line += len(bars) + 1.5
    left, right = min(0, *lengths) - 0.05, max(1, *lengths)
    ticks = range(math.ceil(left), math.floor(right) + 1)
    axes.set_xticks(ticks, [f"{2**tick:g}x" for tick in ticks])
    axes.set_yticks([])
    axes.set_xlim(left, right + 0.72 * (right - left))  # with room for the longest bar's figures
    axes.set_ylim(lines - 0.8, -0.5)
    axes.set_frame_on(False)
    axes.tick_params(length=0)


def title(sections: list[Section]) -> str:
    """Multigrid's section names its own peer."""
    rows = [row for section in sections for bar in section.bars for row in bar.rows]
    others = [row for row in rows if row.group != "multigrid"]
    on_host = all("OpenBLAS" in row.peer for row in others)
    peer = "OpenBLAS" if on_host else "the fastest use of cuBLAS and cuSPARSE"
    if not others:
        return "Time to solution"
    if len(others) < len(rows):
        return f"Time to solution, and other speed-ups over {peer}"
    return f"Speed-up over {peer}"


def draw(sections: list[Section]) -> bytes:
    matplotlib.rcdefaults()
    matplotlib.rc("font", size=9)
    matplotlib.rc("text", color=INK, parse_math=False)
    matplotlib.rc("svg", fonttype="none", hashsalt="tallvec")

    bars = [bar for section in sections for bar in section.bars]
    lengths = [math.log2(mean(bar)) for bar in bars]
    halves = min(
        ([sections[:cut], sections[cut:]] for cut in range(len(sections), 0, -1)),
        key=lambda pair: max(map(count_lines, pair)),
    )
    panels = [half for half in halves if half]
    lines = max(map(count_lines, panels))
    height = INCHES_PER_LINE * lines + 0.9

    figure = Figure(figsize=(9.6, height), facecolor=PAPER)
    figure.text(0.02, 1 - 0.33 / height, f"{title(sections)}, in double precision", size=12)
    for number, panel in enumerate(panels):
        axes = figure.add_axes((0.16 + 0.49 * number, 0.35 / height, 0.333, 1 - 0.9 / height))
        draw_panel(axes, panel, lengths, lines)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Creator": None, "Date": None})
    return picture.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="written by tallvec-bench --csv")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    if arguments.chart.suffix.lower() != ".svg":
        parser.error(f"the chart's name is '{arguments.chart}', which does not end in .svg")
    try:
        sections = choose_sections(read_rows(arguments.results))
        if not sections:
            raise ValueError(
                "no row to draw; those come from the groups multigrid, columns and blocks,"
                " and on a GPU also from solvers and reproducible"
            )
        arguments.chart.write_bytes(draw(sections))
    except OSError as error:
        sys.exit(f"{parser.prog}: {error.filename or arguments.chart}: {error.strerror}")
    except UnicodeDecodeError:
        sys.exit(f"{parser.prog}: {arguments.results}: this is not UTF-8 text")
    except (ValueError, csv.Error) as error:
        sys.exit(f"{parser.prog}: {arguments.results}: {error}")


if __name__ == "__main__":
    main()
