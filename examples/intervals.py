"""Give a regressor intervals with a proven coverage, and let them widen where it is unsure."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from sklearn_pacbayes import CertifiedRegressor

rng = np.random.default_rng(0)
x = rng.uniform(0, 10, 6000)
values = 3 * np.sin(x) + (0.2 + 0.025 * x**2) * rng.normal(size=len(x))
X, X_test, y, y_test = train_test_split(x[:, None], values, test_size=0.5, random_state=0)

curve = make_pipeline(SplineTransformer(n_knots=8), Ridge(alpha=0.1))
spreads = {
    "One width": None,
    "With a spread": HistGradientBoostingRegressor(loss="gamma", max_depth=2, max_iter=25),
}
figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
grid, shown = np.linspace(0, 10, 400)[:, None], slice(700)
for ax, (name, spread) in zip(panels, spreads.items(), strict=True):
    model = CertifiedRegressor(curve, coverage=0.9, spread=spread, random_state=0).fit(X, y)
    low, high = model.predict_interval(X_test).T
    is_covered, width = (low <= y_test) & (y_test <= high), np.mean(high - low)
    print(
        f"{name}: covers {is_covered.mean():.3f} of the test rows, at a mean width of {width:.2f}"
    )

    ax.fill_between(grid[:, 0], *model.predict_interval(grid).T, alpha=0.25, lw=0, label="interval")
    ax.plot(grid, model.predict(grid), label="prediction")
    for label, colour, rows in ("covered", "0.4", is_covered), ("missed", "C3", ~is_covered):
        points = X_test[shown][rows[shown]], y_test[shown][rows[shown]]
        ax.scatter(*points, s=6, color=colour, lw=0, label=label)
    ax.set_title(f"{name}: {is_covered.mean():.0%} covered, mean width {width:.1f}", loc="left")
    ax.set(xlabel="x", xlim=(0, 10))
    ax.spines[["top", "right"]].set_visible(False)
panels[0].set_ylabel("y")
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
figure.savefig("intervals.png", dpi=100)

print(f"\n{model.certificate_}\n\nThe intervals are drawn in intervals.png.")
