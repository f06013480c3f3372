"""Subclasses and instances that replace a method on which the certificate rests."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from .._certificate.assumptions import assume
from .._evaluation.models import Terms
from .._evaluation.signing import Doubt
from . import FRESH_ROWS, no_certificate

# This pipeline differs from scikit-learn's only in running samplers, and those are refused.
_SAMPLING_PIPELINE = "imblearn.pipeline", "Pipeline"
_LOOK_UPS = "__getattr__", "__getattribute__"
# Private methods that only print or describe.
_HARMLESS_PREFIXES = (
    "__",
    "_repr",
    "_sk_visual",
    "_get_",
    "_more_tags",
    "_html",
    "_doc_link",
    "_certificate",
)


def check_wrapper(wrapper: BaseEstimator) -> Iterator[Doubt]:
    if isinstance(wrapper, FrozenEstimator):
        yield from _check_overrides(wrapper, FrozenEstimator, ("predict",))
    elif isinstance(wrapper, Pipeline):
        kinds = (
            k for k in type(wrapper).__mro__ if (k.__module__, k.__name__) == _SAMPLING_PIPELINE
        )
        yield from _check_overrides(wrapper, next(kinds, Pipeline), ("predict",))
    else:
        searches = (k for k in (GridSearchCV, RandomizedSearchCV) if isinstance(wrapper, k))
        author = next(searches, None)
        if author is None or list(_check_overrides(wrapper, author, ("predict",))):
            raise adaptive_search_error(wrapper)


def check_model(model: BaseEstimator, terms: Terms) -> Iterator[Doubt]:
    return _check_overrides(model, terms.author, terms.predicting_methods)


def adaptive_search_error(search: BaseEstimator) -> ValueError:
    return no_certificate(
        f"{type(search).__name__} may be an adaptive search, which picks its candidates by "
        "looking at the rows",
        "use GridSearchCV or RandomizedSearchCV, whose candidates are fixed beforehand",
        "put CertifiedClassifier around the search",
        FRESH_ROWS,
    )


def _check_overrides(thing: object, author: type, predicting: tuple[str, ...]) -> Iterator[Doubt]:
    name, replaced = type(thing).__name__, _overridden_names(thing, author)
    cures = "put CertifiedClassifier around it", FRESH_ROWS
    if changed := [method for method in (*predicting, *_LOOK_UPS) if method in replaced]:
        raise no_certificate(
            f"this {name} overrides {changed[0]}, so its predictions may not be the certified ones",
            *cures,
        )
    internal = [
        method
        for method in sorted(replaced)
        if method[0] == "_" and not method.startswith(_HARMLESS_PREFIXES)
        if callable(original := getattr(author, method, None)) or isinstance(original, property)
    ]
    if methods := ", ".join(["fit", *internal] if "fit" in replaced else internal):
        yield Doubt(
            assume("overriding_code", name=name, methods=methods),
            f"This {name} overrides {methods}, and the certificate is false if that code repeats, "
            "drops or learns from the rows, picks among fits, or changes a prediction. To be sure, "
            f"{', or '.join(cures)}.",
        )


def _overridden_names(thing: object, author: type) -> set[str]:
    """Name the attributes that a subclass of `author`, or the instance itself, defines anew."""

    def definition(kind: type, name: str) -> Any:
        return next((vars(k)[name] for k in kind.__mro__ if name in vars(k)), None)

    added = {name for k in type(thing).__mro__ if k not in author.__mro__ for name in vars(k)}
    by_class = {n for n in added if definition(type(thing), n) is not definition(author, n)}
    return by_class | {name for name, value in vars(thing).items() if callable(value)}
