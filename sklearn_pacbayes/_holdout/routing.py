"""Which of a meta-estimator's fit parameters reach the estimator inside it."""

from collections.abc import Mapping
from typing import Any

from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing
from sklearn.utils.validation import has_fit_parameter


def routed_params(owner: Any, groups: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters for ``owner.estimator.fit``, with the groups if it asks for them."""
    with_groups = dict(params) if groups is None else {**params, "groups": groups}
    if get_config()["enable_metadata_routing"]:
        return dict(process_routing(owner, "fit", **with_groups).estimator.fit)
    return with_groups if groups is not None and _takes_groups(owner.estimator) else dict(params)


def _takes_groups(estimator: Any) -> bool:
    if has_fit_parameter(estimator, "groups"):
        return True
    # Without routing, a search is the one estimator that hands groups on to its splitter.
    is_search = hasattr(estimator, "refit") and hasattr(estimator, "error_score")
    splitter = getattr(estimator, "cv", None)
    return is_search and bool(get_routing_for_object(splitter).consumes("split", ["groups"]))
