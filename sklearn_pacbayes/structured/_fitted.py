"""What a fit leaves behind: how it is shown without being changed, and how it is stored."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, NoReturn

from sklearn.utils.validation import check_is_fitted

from .._certificate import Certificate
from .._storage import VersionedPickleMixin
from .._validation import Array
from ._weights import Weights, packed, unpacked
from .decoders import Decoder

_MEANS = "_weights", "_prior_weights"


def _view(name: str, show: Callable[[Any], Any], doc: str) -> property:
    def get(model: Any) -> Any:
        check_is_fitted(model)
        return show(getattr(model, f"_{name}"))

    def refuse(model: Any, value: Any) -> NoReturn:
        raise AttributeError(
            f"{name}_ cannot be set, since the certificate is about the model as it was fitted. "
            "For another model, call fit again."
        )

    return property(get, refuse, doc=doc)


class FittedStateMixin(VersionedPickleMixin):
    """Keeps what predictions read out of reach; list it before `BaseEstimator`."""

    certificate_: Certificate
    prior_indices_: Array
    _decoder: Decoder
    _weights: Weights
    _prior_weights: Weights
    # What a model of format 1 did not store.
    _entropy: Any = None  # the root of the fit's random streams
    _row_sketch: dict[str, Any] | None = None

    decoder_ = _view("decoder", deepcopy, "A copy of the decoder, with its tag set filled in.")
    weights_ = _view("weights", lambda weights: weights, "The posterior's mean, read-only.")
    prior_weights_ = _view("prior_weights", lambda weights: weights, "The prior's mean, read-only.")

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {**state, **{name: packed(state[name]) for name in _MEANS if name in state}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {**state, **{name: unpacked(state[name]) for name in _MEANS if name in state}}
        if "weights_" in state:  # format 1 kept them under their public names
            state["_decoder"] = state.pop("decoder_")
            state["_weights"] = Weights(state.pop("weights_"))
            state["_prior_weights"] = Weights(state.pop("prior_weights_"))
        super().__setstate__(state)
