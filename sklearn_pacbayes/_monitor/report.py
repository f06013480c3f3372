"""Where a monitor stands, in words and as a plot."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._certificate.report.plotting import axes_or_new
from .._certificate.report.rendering import Section, as_text
from .._certificate.wording import name_label, percent_ceiling, percent_floor
from .bets import History
from .watch import Watch

# After an alarm the evidence can grow by thousands of powers of ten, which would flatten the rest.
_HEADROOM = 1000


class Standing(NamedTuple):
    watch: Watch
    alpha: float
    delta: float
    n_seen: int
    n_counted: int
    observed: float | None
    log_evidence: float
    alarm_at: int | None

    @property
    def metric(self) -> str:
        guarantee = self.watch.guarantee
        if guarantee.label is not None:
            return f"{guarantee.metric} of class {name_label(guarantee.label)}"
        if guarantee.metric == "answered_error":
            return "error among the answered"
        return f"mean {self.watch.loss_name}" if self.watch.loss_name else "error"

    @property
    def claim(self) -> str:
        guarantee = self.watch.guarantee
        if guarantee.side == "upper":
            return f"the {self.metric} is at most {percent_ceiling(guarantee.value)}"
        return f"the {self.metric} is at least {percent_floor(guarantee.value)}"

    def units(self, count: int) -> str:
        return f"{count:,} {self.watch.unit}{'s' * (count != 1)}"


def _amount(log_value: float) -> str:
    return "over a million" if log_value > math.log(1e6) else f"{math.exp(log_value):.3g}"


def describe(standing: Standing) -> str:
    unit, seen = standing.watch.unit, standing.units(standing.n_seen)
    if standing.alarm_at is None:
        verdict = f"No alarm after {seen}, for the guarantee that {standing.claim}."
        advice = "No alarm is not a proof that the guarantee still holds."
    else:
        verdict = (
            f"ALARM at {unit} {standing.alarm_at:,} of {standing.n_seen:,}: the new {unit}s "
            f"contradict the guarantee that {standing.claim}."
        )
        advice = "Find out what has changed, certify on recent data, and start a new monitor."
    figures = (
        f"The evidence against it is now {_amount(standing.log_evidence)}; it starts at 1, and "
        f"the alarm is raised for good at {1 / standing.alpha:.3g}."
    )
    if standing.observed is not None:
        figures = (
            f"Observed since the start: {standing.observed:.1%}, on "
            f"{standing.units(standing.n_counted)}. {figures}"
        )
    elif standing.n_seen:
        figures = f"None of them has counted towards that metric yet. {figures}"
    meaning = (
        f"While the guarantee is true, the chance of ever raising the alarm is at most "
        f"{100 * standing.alpha:.3g}%, however often you look. The guarantee itself may be false "
        f"with a chance of {100 * standing.delta:.3g}%. This assumes that the labelled {unit}s are "
        "picked and ordered without regard to their features, scores and labels."
    )
    return as_text([Section((verdict, figures, advice)), Section((meaning,))])


def draw(standing: Standing, history: History, ax: Any) -> Any:
    ax, level = axes_or_new(ax), 1 / standing.alpha
    ends, peaks = history.curve()
    top = min(level * _HEADROOM, 1e300)
    evidence = np.exp(np.minimum(np.r_[0.0, peaks], math.log(top) + 5))
    ax.plot(np.r_[0, ends], evidence, label="evidence")
    ax.axhline(level, color="tab:red", linestyle="--", label=f"alarm level, 1/α = {level:.3g}")
    if standing.alarm_at is not None:
        label = f"alarm at {standing.watch.unit} {standing.alarm_at:,}"
        ax.axvline(standing.alarm_at, color="tab:red", linestyle=":", label=label)
    ax.set(
        yscale="log",
        xlabel=f"{standing.watch.unit}s seen",
        ylabel="evidence against the guarantee",
        xlim=(0, 1.02 * max(standing.n_seen, 10)),
        ylim=(evidence.min() / 3, top),
    )
    ax.set_title(f"Guarantee: {standing.claim}", fontsize="medium", parse_math=False)
    ax.legend(loc="best", fontsize="small")
    return ax
