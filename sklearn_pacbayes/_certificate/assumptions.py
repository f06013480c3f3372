"""What certificates take on trust, in the words of their statements."""

INDEPENDENT_ROWS = (
    "The training rows and the new rows are independent draws from one distribution: no drift, "
    "no repeated subjects, no oversampling."
)
NO_PICKING = (
    "This fit was not picked among several (seeds, settings) by its results, unless delta is "
    "shared among them, as get_certificate does for a search."
)
KNOWN_LABELS = "The set of labels was known beforehand: new rows bring no class that was not seen."


_INDEPENDENCE = {
    "row": "These rows and the new ones are independent draws from one distribution: no drift, no "
    "oversampling, no repeated subjects.",
    "example": "These examples and the new ones are independent draws from one distribution. "
    "Sentences of one document seldom are.",
    "group": "These groups and the new ones are independent draws from one distribution, with no "
    "drift. The rows within a group may depend on each other in any way.",
}
UNSEEN_ROWS = (
    "These rows played no part in fitting or choosing the model, and no other model or setting "
    "was tried on them."
)
NOTHING_LEARNT_BEFORE = (
    "Nothing was fitted on these rows, or chosen by looking at them, before this fit; nor "
    "was this fit picked among several. get_certificate checks pipelines and searches."
)
NEVER_SEEN = (
    "The model must never have seen these rows: they played no part in fitting, tuning or choosing "
    "it. From predictions alone this cannot be checked."
)
UNSEEN_BY_BASELINE = "The baseline, too, was fixed without these rows."
LOSS_ROW_BY_ROW = (
    "The loss function was fixed beforehand, and treats each row alone: it uses no mean, rank or "
    "maximum of the batch."
)
NAMED_SUBGROUPS = (
    "The subgroups were named before any result was seen. Those not listed are not covered."
)
_ROW_BY_ROW = "The model answers each row on its own, whatever else is in the batch."


def list_assumptions(unit: str, origin: str, *, has_classes: bool) -> tuple[str, ...]:
    common = _INDEPENDENCE[unit], origin, _ROW_BY_ROW
    return (*common, KNOWN_LABELS) if has_classes else common
