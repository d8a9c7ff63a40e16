#!/usr/bin/env python3
"""Draws docs/performance.png from the tables that `benchmarks/run` writes. Needs matplotlib."""
import argparse
import csv

import matplotlib.pyplot as plt

PROGRAMS = {"n-body", "matrix product", "sparse matrix times vector", "Floyd-Warshall", "bitonic sort",
            "binomial options", "Monte Carlo options", "RGB filter", "Haar wavelets", "lattice Boltzmann",
            "particle-in-cell deposit", "multigrid V-cycle", "Mandelbrot", "Black-Scholes", "Beal search"}


def is_stencil(row):
    return row[1:4] == "-D " and row.endswith((", float", ", double")) and "one launch" not in row


def draw(axes, title, ratios):
    names = sorted(ratios, key=ratios.get)
    values = [ratios[name] for name in names]
    bars = axes.barh(names, values, color=["#2b6cb0" if value >= 1 else "#c05621" for value in values])
    axes.bar_label(bars, fmt="%.2f", padding=4, fontsize=8, bbox={"color": "white", "pad": 0.5})
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_title(title, loc="left", fontsize=11)
    axes.margins(x=0.1, y=0.01)
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=argparse.FileType(), help="one run on a GPU, and one on the CPU")
    parser.add_argument("--output", default="docs/performance.png")
    arguments = parser.parse_args()
    lines = [line for table in arguments.tables for line in csv.reader(table, delimiter="\t")]

    def ratios(on_cpu, wanted_peer, is_wanted):
        return {row: float(theirs) / float(ours) for device, row, ours, _, peer, theirs, _ in lines
                if (device == "cpu") == on_cpu and peer == wanted_peer and is_wanted(row)}

    figure, panels = plt.subplots(2, 2, figsize=(11, 9), height_ratios=[5, 3], layout="constrained")
    draw(panels[0][0], "GPU stencils: times the sweep limit", ratios(False, "sweep limit", is_stencil))
    draw(panels[0][1], "CPU stencils: times plain OpenMP", ratios(True, "OpenMP", is_stencil))
    draw(panels[1][0], "GPU programs: times hand-written CUDA", ratios(False, "CUDA", PROGRAMS.__contains__))
    draw(panels[1][1], "CPU programs: times plain OpenMP", ratios(True, "OpenMP", PROGRAMS.__contains__))
    figure.savefig(arguments.output, dpi=100)


if __name__ == "__main__":
    main()
