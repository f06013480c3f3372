"""Finding one guarantee, or saying which there are."""

from collections.abc import Callable, Sequence

from .._common.labels import plain_label
from .records import Guarantee, Label

Question = tuple[str, Label | None]  # a metric, and perhaps a class
_MOST_LABELS_NAMED = 10


def find_guarantee(
    guarantees: Sequence[Guarantee], question: Question, resolve: Callable[..., Question]
) -> Guarantee:
    metric, label = question[0], None if question[1] is None else plain_label(question[1])
    wanted = resolve(metric, label)
    labels_by_metric: dict[str, list[Label | None]] = {}
    for guarantee in guarantees:
        if guarantee.predictor == "predict":
            if (guarantee.metric, guarantee.label) == wanted:
                return guarantee
            labels_by_metric.setdefault(guarantee.metric, []).append(guarantee.label)
    if not labels_by_metric:
        others = ", ".join(dict.fromkeys(guarantee.predictor for guarantee in guarantees))
        raise ValueError(
            f"Nothing is certified about predict, only about: {others}. Read `guarantees`, or wrap "
            "the estimator in CertifiedClassifier."
        )
    asked = repr(metric) if label is None else f"{metric!r} of {label!r}"
    offered = "; ".join(_offer(*item) for item in labels_by_metric.items())
    raise ValueError(f"{asked} is not certified. These are: {offered}.")


def _offer(metric: str, labels: list[Label | None]) -> str:
    if labels == [None]:
        return repr(metric)
    rest = len(labels) - _MOST_LABELS_NAMED
    named = ", ".join(map(repr, labels[:_MOST_LABELS_NAMED]))
    return f"{metric!r} with a label among {named}" + (f" and {rest} more" if rest > 0 else "")
