"""The result of checking requirements, and its words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .evidence.thresholds import spoken
from .records import Label
from .report.rendering import Section, as_html, as_text
from .wording import claim_text, confidence, name_label, name_subgroup, observed_text, words_of

STATUSES = "refuted", "not shown", "met"  # the gravest first


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One comparison of a requirement: for one class, in one subgroup.

    Each holds alone. To rely on only those that were met, use their `guarantee` instead.

    Attributes
    ----------
    requirement : str
        As it was written.
    name : str
        The same as `metric`, but for a threshold's "specificity" and "npv", which are the recall
        and the precision of its negative class.
    metric : str
    label : label or None
    subgroup : (str, value) or None
    limit : float
        The value that is required.
    status : {"met", "not shown", "refuted"}
    bound : float
        The limit on the metric's bad side, which decides whether the requirement is met.
    observed : float or None
    n_units : int
        How many rows, groups or examples `observed` was counted on.
    guarantee : float
        The certificate's own limit. It is weaker than `bound` if it shares δ with others.
    refuting_bound : float or None
        The limit on the metric's good side, if that refutes the requirement.
    n_more_units : int or None
        If it is not shown but was observed: about how many more such units would show it.
    """

    requirement: str
    name: str
    metric: str
    label: Label | None
    subgroup: tuple[str, Label | None] | None
    limit: float
    status: str
    bound: float
    observed: float | None
    n_units: int
    guarantee: float
    refuting_bound: float | None
    n_more_units: int | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Verdict:
    """The result of `Certificate.check`. It is true only if every requirement is met.

    A model that misses any requirement is passed with probability at most `delta`, and one that
    meets them all is refuted with probability at most `delta`.

    Attributes
    ----------
    status : {"met", "not shown", "refuted"}
        The gravest among the findings. "not shown" means that the data prove neither.
    findings : tuple of Finding
    delta : float
    unit : {"row", "group", "example"}
    """

    findings: tuple[Finding, ...]
    delta: float
    unit: str

    @property
    def status(self) -> str:
        """The gravest status among the findings."""
        return min((finding.status for finding in self.findings), key=STATUSES.index)

    def __bool__(self) -> bool:
        return self.status == "met"

    def __repr__(self) -> str:
        return f"Verdict(status={self.status!r}, {tally(self.findings)})"

    def __str__(self) -> str:
        return as_text(_sections(self))

    def _repr_html_(self) -> str:
        return as_html(_sections(self))


def tally(findings: Sequence[Finding]) -> str:
    statuses = [finding.status for finding in findings]
    return ", ".join(f"{statuses.count(each):,} {each}" for each in STATUSES if each in statuses)


def _is_tighter(finding: Finding) -> bool:
    return not math.isclose(finding.bound, finding.guarantee, abs_tol=1e-12)


def explain(finding: Finding, unit: str, subject: str | None = None) -> str:
    """Say what a finding is about, and why it has its status."""
    metric, words = finding.metric, words_of(finding.metric)
    text = subject or spoken(finding.name)
    if finding.label is not None and finding.name == metric:
        text += f" for {name_label(finding.label)}"
    if finding.subgroup is not None:
        text += f" where {name_subgroup(finding.subgroup)}"
    if finding.refuting_bound is not None:
        other_side = "lower" if words.side == "upper" else "upper"
        text += f" is {claim_text(metric, other_side, finding.refuting_bound)}"
    else:
        mark = "*" if _is_tighter(finding) else ""
        text += f" is {claim_text(metric, words.side, finding.bound)}{mark}"
    text += f" (observed: {observed_text(metric, finding.observed, finding.n_units)})."
    if finding.n_more_units is not None:
        text += f" About {finding.n_more_units:,} more such {unit}s would show it."
    return text


def footnotes(verdict: Verdict) -> Iterator[str]:
    if any(_is_tighter(each) and each.status != "refuted" for each in verdict.findings):
        yield (
            "* Tighter than the printed guarantee, which holds together with those of the other "
            "classes or subgroups. This one holds alone. That is enough for a verdict on all the "
            "requirements, but not for picking out the subgroups that passed."
        )
    if any(finding.n_more_units for finding in verdict.findings):
        yield (
            f"More {verdict.unit}s would show it if they fared like these. Every further check is "
            "one more chance of a false pass, so collect enough at once."
        )


def conclusion(verdict: Verdict) -> str:
    level = f"with {confidence(verdict.delta)} confidence"
    return {
        "met": f"Every requirement is met, {level}.",
        "not shown": "The data prove neither that every requirement is met, nor that one is not.",
        "refuted": f"At least one requirement is not met, {level}.",
    }[verdict.status]


def _sections(verdict: Verdict) -> list[Section]:
    sections = [
        Section(
            (" ".join(text.split()),),
            bullets=tuple(
                f"{finding.status}: {explain(finding, verdict.unit)}"
                for finding in verdict.findings
                if finding.requirement == text
            ),
        )
        for text in dict.fromkeys(finding.requirement for finding in verdict.findings)
    ]
    if notes := tuple(footnotes(verdict)):
        sections.append(Section(notes))
    return [*sections, Section((f"Verdict: {verdict.status}. {conclusion(verdict)}",))]
