"""The model inside pipelines, searches and frozen wrappers."""

from typing import Any, NamedTuple

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline


class Nest(NamedTuple):
    model: Any
    wrappers: tuple[Any, ...] = ()  # outermost first

    @property
    def steps(self) -> list[tuple[str, Any]]:
        """The named steps in front of the model, in the order in which rows meet them."""
        return [step for w in self.wrappers if isinstance(w, Pipeline) for step in w.steps[:-1]]

    def model_input(self, X: Any) -> Any:
        """Return X as it reaches the model in a prediction."""
        for _, step in self.steps:
            if hasattr(step, "transform") and not hasattr(step, "fit_resample"):
                X = step.transform(X)
        return X


def unwrap(estimator: Any) -> Nest:
    """Peel every wrapper that passes on the predictions of one fitted model."""
    if hasattr(type(estimator), "_certificate_terms"):
        return Nest(estimator)  # though it may forward the attributes of a search inside it
    if isinstance(estimator, FrozenEstimator):
        inner = estimator.estimator
    elif isinstance(estimator, Pipeline) and estimator.steps:
        inner = estimator.steps[-1][1]
    elif hasattr(estimator, "best_estimator_"):
        inner = estimator.best_estimator_
    else:
        return Nest(estimator)
    model, wrappers = unwrap(inner)
    return Nest(model, (estimator, *wrappers))


def holds_frozen_step(estimator: Any) -> bool:
    """Whether part of an estimator ignores `fit`, and so may have seen the certifying rows."""
    parts = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return any(isinstance(part, FrozenEstimator) for part in (estimator, *parts))
