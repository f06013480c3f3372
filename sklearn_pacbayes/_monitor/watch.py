"""Which guarantee a monitor watches, and a batch's losses as its certificate counted them."""

from typing import Any, NamedTuple

import numpy as np

from .._certificate.certificate import Certificate
from .._certificate.records import Guarantee, Label
from .._evaluation.losses import as_predictions, checked_losses, token_losses
from .._validation import Array
from .._validation.alerts import warn
from .._validation.groups import encode_groups
from .._validation.labels import as_labels, check_comparable, plain_label, positions_in
from .._validation.parameters import require
from .._validation.rows import count_rows

_RATES = "error", "recall", "precision", "answered_error"
_TOKEN_SHARES = "share of wrong tokens", "share of wrong tags", "share of wrong heads"
_EXACT_MATCH = "whole-sequence error"


class Watch(NamedTuple):
    guarantee: Guarantee
    unit: str
    loss_name: str | None  # None stands for wrong labels
    loss: Any  # the caller's function, if the certificate cannot name it
    known_labels: Array

    @property
    def bound(self) -> float:
        """The most that the mean loss may be."""
        value = self.guarantee.value
        return value if self.guarantee.side == "upper" else 1 - value

    def losses(self, y_true: Any, y_pred: Any, groups: Any) -> tuple[Array, Array]:
        """Return the losses of the units that count, and for each unit whether it does."""
        n_rows = _count_pairs(y_true, y_pred)
        if n_rows == 0:
            return np.zeros(0), np.zeros(0, bool)
        codes = self._group_codes(groups, n_rows)
        losses, counts = self._row_losses(y_true, y_pred, n_rows)
        if codes is None:
            return losses[counts].astype(np.float64), counts
        sizes, totals = np.bincount(codes, counts), np.bincount(codes, losses * counts)
        return totals[sizes > 0] / sizes[sizes > 0], sizes > 0

    def _group_codes(self, groups: Any, n_rows: int) -> Array | None:
        if self.unit == "group" and groups is None:
            raise ValueError(
                "This certificate is about groups, so update needs groups=, the group of each row. "
                "Give all the rows of a group in one update."
            )
        if self.unit != "group" and groups is not None:
            raise ValueError(
                f"This certificate is about independent {self.unit}s, and promises nothing about "
                f"the mean of a group. Leave out groups; or, if the {self.unit}s depend on each "
                "other, certify the model with groups= and watch that certificate."
            )
        return encode_groups(groups, n_rows)

    def _row_losses(self, y_true: Any, y_pred: Any, n_rows: int) -> tuple[Array, Array]:
        everyone = np.ones(n_rows, bool)
        if self.loss is not None:
            return checked_losses(self.loss, y_true, y_pred), everyone
        if self.loss_name is not None:
            # A frame would be walked by its columns.
            pair = (np.asarray(y) if hasattr(y, "columns") else y for y in (y_true, y_pred))
            shares = token_losses(*pair)
            return (shares > 0 if self.loss_name == _EXACT_MATCH else shares), everyone
        true, true_codes = _distinct(as_labels(y_true, n_rows))
        named, named_codes = _distinct(as_predictions(y_pred, n_rows))
        check_comparable(true, named)
        check_comparable(_as_recorded(true), self.known_labels)
        if self.guarantee.label is not None:  # by the error, an unknown label is simply wrong
            self._check_known(true if self.guarantee.metric == "recall" else named)
        wrong = positions_in(true, named)[named_codes] != true_codes
        if self.guarantee.metric == "recall":
            return wrong, (_as_recorded(true) == self.guarantee.label)[true_codes]
        if self.guarantee.metric == "precision":
            return wrong, (_as_recorded(named) == self.guarantee.label)[named_codes]
        return wrong, everyone

    def _check_known(self, labels: Array) -> None:
        known = self.known_labels.tolist()
        if unknown := [label for label in _as_recorded(labels).tolist() if label not in known]:
            warn(
                f"The certificate does not know the label {unknown[0]!r}, so its rows do not count "
                f"towards the {self.guarantee.metric} of {self.guarantee.label!r}. If it is "
                "another spelling of that class, encode the labels as for the fit."
            )


def _count_pairs(y_true: Any, y_pred: Any) -> int:
    try:
        n_true, n_predicted = count_rows(y_true), count_rows(y_pred)
    except TypeError:
        raise TypeError(
            "y_true and y_pred must be arrays or lists with one item for each row; got "
            f"{type(y_true).__name__} and {type(y_pred).__name__}. For a single row, call "
            "update([label], [prediction])."
        ) from None
    if n_true != n_predicted:
        raise ValueError(
            f"y_true has {n_true:,} rows but y_pred has {n_predicted:,}. Give one prediction for "
            "each label."
        )
    return n_true


def _distinct(labels: Array) -> tuple[Array, Array]:
    is_text = labels.dtype == object
    classes = np.array(sorted(set(labels.tolist())), object) if is_text else np.unique(labels)
    return classes, positions_in(classes, labels)


def _as_recorded(classes: Array) -> Array:
    return np.array([plain_label(label) for label in classes], object)


def choose_watch(certificate: Any, metric: Any, label: Label | None, loss: Any) -> Watch:
    if not isinstance(certificate, Certificate):
        raise TypeError(
            f"certificate must be a Certificate, not a {type(certificate).__name__}. Pass "
            "get_certificate(model), the result of holdout_bound, or Certificate.from_dict(stored)."
        )
    require(isinstance(metric, str), "metric", metric, "a name such as 'error' or 'recall'")
    try:
        guarantee = certificate.guarantee(metric, label)
    except ValueError as error:
        raise ValueError(
            f"A monitor watches the guarantee on predict that metric= and label= name. {error}"
        ) from None
    if guarantee.metric not in _RATES:
        raise ValueError(
            f"{metric!r} cannot be watched. Choose a metric among {', '.join(map(repr, _RATES))}, "
            "with a monitor for each."
        )
    name = certificate.evidence.wording(certificate).loss if guarantee.metric == "error" else None
    _check_loss(loss, name)
    labels = dict.fromkeys(g.label for g in certificate.guarantees if g.label is not None)
    watch = Watch(guarantee, certificate.unit, name, loss, np.array(list(labels), object))
    if not 0 < watch.bound < 1:
        raise ValueError(
            f"The guarantee on {metric!r} is {guarantee.value:.0%}, which is vacuous: no "
            "predictions could contradict it. Certify the model on more rows."
        )
    return watch


def _check_loss(loss: Any, name: str | None) -> None:
    if name in (None, _EXACT_MATCH, *_TOKEN_SHARES):
        if loss is not None:
            raise ValueError(
                f"This guarantee is about {f'the {name}' if name else 'wrong labels'}, which the "
                "monitor counts by itself, and says nothing of another loss. Leave out loss=."
            )
    elif not callable(loss):
        which = "the same function (y_true, y_pred) that was certified"
        if name == "distortion":
            which = "a function (y_true, y_pred) that lists the decoder's distortion of each pair"
        raise ValueError(
            f"This guarantee is about a {name} of your own, which a certificate does not store. "
            f"Pass loss=, {which}; got {loss!r}."
        )
