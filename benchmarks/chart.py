"""Draw the README's chart of accuracy against speed, from the two tables in docs/performance.md."""

import re

import matplotlib.pyplot as plt

from benchmarks.all import PAGE

NAMES = ("webreach", "rs-trafilatura", "trafilatura", "turbohtml")


def first_column(heading: str) -> dict[str, float]:
    section = PAGE.read_text().partition(f"\n## {heading}\n")[2]
    return {name: float(re.search(rf"(?m)^\| {name}[ \d.]*\| ([\d.]+) ", section)[1]) for name in NAMES}


def main() -> None:
    f1, ms = first_column("Accuracy"), first_column("Extraction")
    plt.rcParams.update({"svg.hashsalt": "webreach", "svg.fonttype": "none", "font.size": 11})
    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for name in NAMES:
        colour, weight = ("#0b62d6", "bold") if name == "webreach" else ("#555555", "normal")
        point = (1000 / ms[name], f1[name])
        axes.scatter(*point, s=70, color=colour, zorder=2)
        label = f"{name}\n{f1[name]:.3f}, {ms[name]:.1f} ms"
        offset = (0, -32) if name == "trafilatura" else (0, 9)  # clear of its neighbour's label
        axes.annotate(label, point, offset, textcoords="offset points", ha="center", color=colour, weight=weight)
    ticks = (20, 50, 100, 200, 500, 1000)
    axes.set(xscale="log", xlim=(20, 1500), ylim=(0.58, 0.96))
    axes.set(xlabel="Pages a second, on one core", ylabel="Word F1 of the main content")
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.grid(color="#eeeeee")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PAGE.with_name("accuracy.svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
