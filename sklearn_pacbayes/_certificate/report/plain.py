"""A statement's sentences for a reader who has no Python to change.

Assumptions are stored as text, so this rewords the exact phrases that any release has written.
Any other text is shown as it is, and the page's record has every assumption word for word.
"""

_INDEPENDENCE = (
    ": nothing changes over time, no row was copied, and no subject (a patient, a customer) has "
    "more than one row"
)
_PLAIN = {
    "are independent draws from one distribution": (
        "come at random from the same population, each independently of the others"
    ),
    ": no drift, no oversampling, no repeated subjects": _INDEPENDENCE,
    ": no drift, no repeated subjects, no oversampling": _INDEPENDENCE,
    ", with no drift.": ", and nothing changes over time.",
    "whatever else is in the batch": "whatever other rows it is given",
    "The set of labels was known": "The possible answers (the classes) were known",
    "unless delta is shared among them, as get_certificate does for a search": (
        "unless the guarantees allow for that choice"
    ),
    "except as get_certificate accounts for": "unless the guarantees allow for that choice",
    "The target and delta were": "The target and the confidence were",
    "each try adds its delta": "each try adds its own chance of a false guarantee",
    "predict names it": "The model names it",
    "margin in decision_function": "lead over the next best class",
    "This certificate covers sample_predictions, not predict.": (
        "This certificate covers only the model's randomised answers (sample_predictions), for "
        "which it draws fresh random weights each time, and not its usual answers (predict)."
    ),
    ", because trust_upstream=True.": ".",
    ", which sparse_threshold=0 rules out.": ".",
    "; otherwise pass groups=.": ".",
    "; otherwise use other rows.": ".",
}
_ADVICE_TO_PROGRAMMERS = (
    " (for those, pass groups=)",
    " get_certificate checks a pipeline for this.",
    " get_certificate checks pipelines and searches.",
    " Give each row once and use class_weight, or use CertifiedClassifier with the copies in one "
    "of its groups= or the resampler inside it.",
    " Give it rows that are not in X, or leave it out.",
    " Prior examples, or a tag set from elsewhere, make this unnecessary.",
    " For a guarantee on predict, wrap the estimator in CertifiedClassifier, or call "
    "holdout_bound with fresh examples.",
)


def plainly(text: str) -> str:
    for phrase, plain in (dict.fromkeys(_ADVICE_TO_PROGRAMMERS, "") | _PLAIN).items():
        text = text.replace(phrase, plain)
    return text
