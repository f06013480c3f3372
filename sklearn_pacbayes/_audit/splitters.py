"""What the user's choice of cross-validation says about the independence of the rows."""

from collections.abc import Iterable, Iterator
from inspect import Parameter, signature
from typing import Any

from sklearn import model_selection

from .._certificate.assumptions import assume
from .._evaluation.models import is_splitter, parts_of
from .._evaluation.signing import Doubt
from .._fitting.fit_params import splits_by_group
from . import no_certificate

# Types are matched exactly, since a subclass may split by anything.
_OF_INDEPENDENT_ROWS = (
    model_selection.KFold,
    model_selection.LeaveOneOut,
    model_selection.LeavePOut,
    model_selection.RepeatedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.ShuffleSplit,
    model_selection.StratifiedKFold,
    model_selection.StratifiedShuffleSplit,
)
_WITH_GROUPS = "CertifiedClassifier(...).fit(X, y, groups=...)"
_HELD_OUT_GROUPS = "use holdout_bound(..., groups=...) on fresh groups"


def check_splitters(searches: list[Any], holders: list[Any], has_groups: bool) -> Iterator[Doubt]:
    """Check the splitters of the searches around a model, and all those inside `holders`."""
    for search in searches:
        if isinstance(search.cv, model_selection.TimeSeriesSplit):
            raise _time_order_error(search.cv)
    for name, part in parts_of([*searches, *holders]):
        if isinstance(part, model_selection.TimeSeriesSplit):
            if not has_groups:
                raise _time_order_error(part)
            yield Doubt(
                assume("groups_do_not_drift", splitter=type(part).__name__),
                f"A {type(part).__name__} suggests that time matters. The certificate holds only "
                "if the groups are independent draws from one distribution, in any order.",
            )
        elif has_groups:
            continue
        elif is_splitter(part) and _needs_groups(part):
            raise no_certificate(
                f"the splitter {type(part).__name__} says that the rows come in groups, and this "
                "certificate counts every row as an independent draw",
                f"certify by group with {_WITH_GROUPS}",
                "if the model takes groups= already, pass them to its own fit (a search does so "
                "only after sklearn.set_config(enable_metadata_routing=True))",
                _HELD_OUT_GROUPS,
            )
        elif is_splitter(part) and type(part) not in _OF_INDEPENDENT_ROWS:
            yield _doubt_of_splits(f"the splitter {type(part).__name__}")
        elif name == "cv" and _lists_splits(part):
            yield _doubt_of_splits("a precomputed list of splits")


def _time_order_error(splitter: object) -> ValueError:
    return no_certificate(
        f"the splitter {type(splitter).__name__} says that the rows are ordered in time, and not "
        "independent draws. No guarantee covers drift",
        f"if whole series or periods are independent, name them in {_WITH_GROUPS} and leave this "
        "splitter out",
        _HELD_OUT_GROUPS,
    )


def _doubt_of_splits(what: str) -> Doubt:
    return Doubt(
        assume("splits_have_no_reason", splits=what),
        f"Cross-validation used {what}. If that is because the rows come in groups or in order of "
        f"time, the certificate is false. For groups, use {_WITH_GROUPS}.",
    )


def _needs_groups(splitter: Any) -> bool:
    groups = signature(splitter.split).parameters.get("groups")
    return splits_by_group(splitter) or (groups is not None and groups.default is Parameter.empty)


def _lists_splits(cv: Any) -> bool:
    """Whether `cv` holds splits, and not a grid's numbers of folds. It consumes no generator."""
    if isinstance(cv, Iterator):
        return True
    return _is_collection(cv) and any(map(_is_collection, cv))


def _is_collection(thing: object) -> bool:
    return isinstance(thing, Iterable) and not isinstance(thing, str)
