"""What a guarantee from held-out rows takes on trust."""

from .._certificate.assumptions import KNOWN_LABELS

_INDEPENDENCE = {
    "row": "These rows and the new ones are independent draws from one distribution: no drift, no "
    "oversampling, no repeated subjects (for those, pass groups=).",
    "example": "These examples and the new ones are independent draws from one distribution. "
    "Sentences of one document seldom are (for those, pass groups=).",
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
_ROW_BY_ROW = "The model answers each row on its own, whatever else is in the batch."


def list_assumptions(unit: str, origin: str, *, has_classes: bool) -> tuple[str, ...]:
    return (_INDEPENDENCE[unit], origin, _ROW_BY_ROW, *[KNOWN_LABELS] * has_classes)
