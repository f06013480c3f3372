"""Figure 1 of Oneto, Ridella and Anguita: their bounds on two circles of points.

The theorems are numbered as in their paper, which docs/bounds.md cites and explains.

Usage: python examples/figure_1.py [output.png]
"""

import sys

import numpy as np
from matplotlib import pyplot

from sklearn_pacbayes import GibbsClassifier, bounds
from sklearn_pacbayes.datasets import make_two_circles

OFFSETS = (0.5, 1.0)  # c, in the titles: the circles overlap, or a line separates them
GAMMA_RANGE = (0.01, 1000.0)
DELTA = 0.05
N_SAMPLES = 100
SAMPLE_SIZES = (20, 50, 100, 200, 500, 1000, 2000)
GRID_EXPONENTS = (0.5, 1.0, 2.0)  # η, in the legends: a larger one makes the grid of γ finer
THEOREMS = {"lever": "Theorem 2", "oneto_any_loss": "Theorem 3", "oneto": "Theorem 4"}
COLOURS = {"lever": "#D55E00", "oneto_any_loss": "#009E73", "oneto": "#0072B2"}


def fit_path(n_samples, offset, grid_exponent):
    """Return the empirical risk and Theorem 5's bounds at every γ of its grid."""
    model = GibbsClassifier(
        sampler="pool",  # weighted exactly, and one seed gives every fit the same pool
        n_separators=10_000,
        gamma=GAMMA_RANGE,
        grid_exponent=grid_exponent,
        delta=DELTA,
        standardize=False,
        prior_size=0,
        random_state=0,
    )
    return model.fit(*make_two_circles(n_samples, offset)).path_


def if_gamma_were_known(path, n_samples):
    """Return Theorems 2 to 4 along a path. Each value holds only for a γ fixed in advance."""
    inputs = {"gamma": path["gamma"], "empirical_risk": path["empirical_risk"], "n": n_samples}
    return inputs | {key: getattr(bounds, key)(delta=DELTA, **inputs) for key in THEOREMS}


def fixed_gamma_curves(offset):
    """Return Theorems 2 to 4 on a fine grid of γ."""
    return if_gamma_were_known(fit_path(N_SAMPLES, offset, grid_exponent=2.0), N_SAMPLES)


def tuned_gamma_curves(offset):
    """Return Theorem 5's path for each η."""
    return {exponent: fit_path(N_SAMPLES, offset, exponent) for exponent in GRID_EXPONENTS}


def growth_curves(offset):
    """Return each bound at its best γ as n grows: tuned by Theorem 5, and known in advance."""
    tuned, known = ({key: np.empty(len(SAMPLE_SIZES)) for key in THEOREMS} for _ in range(2))
    for index, n_samples in enumerate(SAMPLE_SIZES):
        path = fit_path(n_samples, offset, grid_exponent=1.0)
        ideal = if_gamma_were_known(path, n_samples)
        for key in THEOREMS:
            best = path[key].argmin()
            tuned[key][index], known[key][index] = path[key][best], ideal[key][best]
    return tuned, known


def plot_theorems(ax, fixed):
    for key, name in THEOREMS.items():
        ax.plot(fixed["gamma"], fixed[key], color=COLOURS[key], label=name)
    ax.plot(fixed["gamma"], fixed["empirical_risk"], "k:", label="empirical risk")
    ax.set(xscale="log", xlabel="γ", ylim=(0, 1.03))


def plot_tuning(ax, fixed, paths):
    ax.plot(fixed["gamma"], fixed["oneto"], color=COLOURS["oneto"], label="Theorem 4")
    for (exponent, path), colour in zip(paths.items(), ("#E69F00", "#CC79A7", "0.2"), strict=True):
        gammas, values = path["gamma"], path["oneto"]
        label = f"Theorem 5, η = {exponent:g} (m = {len(gammas)})"
        # Dots, not lines: the theorem says nothing between the points of its grid.
        size = 6 if len(gammas) < 30 else 1.5
        ax.plot(gammas, values, "o", color=colour, markersize=size, label=label)
        ax.plot(gammas[values.argmin()], values.min(), "*", color=colour, markersize=13)
    ax.plot([], [], "*", color="0.6", markersize=13, label="chosen γ")
    ax.set(xscale="log", xlabel="γ", ylim=(0, 1.03))


def plot_growth(ax, tuned, known):
    for key, name in THEOREMS.items():
        ax.plot(SAMPLE_SIZES, known[key], color=COLOURS[key], label=f"{name}, γ known")
        ax.plot(SAMPLE_SIZES, tuned[key], "--", color=COLOURS[key])
    ax.plot([], [], "--", color="0.4", label="Theorem 5, γ tuned (η = 1)")
    ax.set(xscale="log", yscale="log", xlabel="n")
    ax.yaxis.set_major_formatter("{x:g}")
    if known["oneto"].min() > 0.1:  # under a decade, the minor ticks carry the scale
        ax.yaxis.set_minor_formatter("{x:.1f}")


def main(output="figure_1.png"):
    figure, axes = pyplot.subplots(2, 3, figsize=(14, 7.6), layout="constrained")
    titles = (f"a fixed γ, n = {N_SAMPLES}", f"tuning γ, n = {N_SAMPLES}", "the best γ as n grows")
    for offset, row, letters in zip(OFFSETS, axes, ("abc", "def"), strict=True):
        fixed, paths = fixed_gamma_curves(offset), tuned_gamma_curves(offset)
        plot_theorems(row[0], fixed)
        plot_tuning(row[1], fixed, paths)
        plot_growth(row[2], *growth_curves(offset))
        for ax, letter, title in zip(row, letters, titles, strict=True):
            ax.set(title=f"({letter}) c = {offset:g}: {title}", ylabel="bound on the Gibbs risk")
            ax.grid(alpha=0.25)
            ax.legend(fontsize="small", loc="lower left")
        print(
            f"c = {offset:g}, n = {N_SAMPLES}: the bound is {fixed['oneto'].min():.3f} with the "
            f"best gamma known in advance, and {paths[1.0]['oneto'].min():.3f} with gamma tuned."
        )
    figure.savefig(output, dpi=80)
    print(f"Saved {output}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
