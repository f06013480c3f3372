"""The one table of what each parameter takes, with errors that name the parameter and the rule."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from .alerts import warn

GAMMA_RANGE = (1e-12, 1e12)
MAX_SEPARATORS = 1_000_000


def is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: object) -> bool:
    """Whether `value` is a finite real number, and not a boolean."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def is_option(value: object, *options: str) -> bool:
    return isinstance(value, str) and value in options


def are_class_weights(value: object) -> bool:
    return isinstance(value, Mapping) and all(is_number(x) and x >= 0 for x in value.values())


def _is_gamma(value: Any) -> bool:
    if isinstance(value, tuple | list):
        is_pair = len(value) == 2 and all(is_number(end) and _is_gamma(end) for end in value)
        return is_pair and value[0] < value[1]
    return is_number(value) and GAMMA_RANGE[0] <= value <= GAMMA_RANGE[1]


def _is_instance_with(value: object, *methods: str) -> bool:
    return not isinstance(value, type) and all(hasattr(value, name) for name in methods)


class Rule(NamedTuple):
    is_met: Callable[[Any], object]
    text: str  # completes "<name> must be"

    def or_auto(self) -> "Rule":
        return Rule(lambda x: is_option(x, "auto") or self.is_met(x), f"'auto' or {self.text}")


def one_of(*options: str) -> Rule:
    return Rule(lambda x: is_option(x, *options), f"one of {', '.join(map(repr, options))}")


_COUNT = Rule(lambda x: is_integer(x) and x >= 1, "a positive integer")
_NON_NEGATIVE = Rule(lambda x: is_number(x) and x >= 0, "a number, zero or more")
_OPEN_SHARE = Rule(lambda x: is_number(x) and 0 < x < 1, "a number strictly between 0 and 1")
COUNT_OR_SHARE = Rule(
    lambda x: is_number(x) and x >= 0 and (is_integer(x) or x < 1),
    "a count, or a share from 0 to below 1",
)

RULES: dict[str, Rule] = {
    "C": Rule(lambda x: is_number(x) and 1e-100 < x < 1e100, "a positive number"),
    "alpha": _OPEN_SHARE,
    "certify_size": Rule(
        lambda x: _COUNT.is_met(x) or _OPEN_SHARE.is_met(x),
        "a share strictly between 0 and 1, or a positive count",
    ),
    "class_weight": Rule(
        lambda x: x is None or is_option(x, "balanced") or are_class_weights(x),
        "None, 'balanced', or a dict from labels to finite weights, zero or more",
    ),
    "delta": Rule(_OPEN_SHARE.is_met, f"{_OPEN_SHARE.text} (0.05 means 95% confidence)"),
    "estimator": Rule(
        lambda x: _is_instance_with(x, "fit", "predict"),
        "an instance with fit and predict, such as LogisticRegression()",
    ),
    "gamma": Rule(
        _is_gamma,
        "a positive number, or a pair (low, high) with low < high, between {:g} and {:g}".format(
            *GAMMA_RANGE
        ),
    ).or_auto(),
    "grid_exponent": _NON_NEGATIVE,
    "intercept_scaling": _NON_NEGATIVE.or_auto(),
    "loss": Rule(callable, "a function (y_true, y_pred) that gives each row's loss").or_auto(),
    "max_error": _OPEN_SHARE,
    "max_length": _COUNT,
    "n_candidates": _COUNT,
    "n_draws": _COUNT,
    "n_epochs": _COUNT.or_auto(),
    "n_folds": Rule(lambda x: is_integer(x) and x >= 2, "an integer, 2 or more"),
    "n_islands": _COUNT,
    "n_jobs": Rule(lambda x: x is None or (is_integer(x) and x != 0), "None or a non-zero integer"),
    "n_repeats": _COUNT,
    "n_separators": Rule(
        lambda x: is_integer(x) and 1 <= x <= MAX_SEPARATORS,
        f"a positive integer up to the limit of {MAX_SEPARATORS:,}",
    ).or_auto(),
    "posterior_loss": one_of("zero_one", "soft"),
    "power": _OPEN_SHARE,
    "predictor": one_of("vote", "separator"),
    "prior": one_of("isotropic", "informed"),
    "prior_size": COUNT_OR_SHARE.or_auto(),
    "response_method": one_of("auto", "predict_proba", "decision_function"),
    "sampler": one_of("smc", "pool"),
    "standardize": Rule(lambda x: isinstance(x, bool | np.bool_), "True or False").or_auto(),
    "transformer": Rule(
        lambda x: x is None or _is_instance_with(x, "fit", "transform"),
        "None or a scikit-learn transformer: an instance with fit and transform. A resampler "
        "is not one: use class_weight, or put it in a pipeline inside CertifiedClassifier",
    ),
    "verbose": Rule(
        lambda x: isinstance(x, Integral | np.bool_) and int(x) >= 0,
        "a boolean or a non-negative integer",
    ),
}


def require(is_valid: object, name: str, value: object, rule: str) -> None:
    if not is_valid:
        raise ValueError(f"{name} must be {rule}; got {value!r}.")


def check_parameters(own_rules: Mapping[str, Rule] | None = None, /, **values: Any) -> None:
    """Check each value by its name; `own_rules` are for names that mean something else here."""
    for name, value in values.items():
        rule = own_rules[name] if own_rules and name in own_rules else RULES[name]
        require(rule.is_met(value), name, value, rule.text)
    if values.get("delta", 0) > 0.5:
        warn(
            f"delta={values['delta']} is the probability that a guarantee fails, not its "
            f"confidence. For {values['delta']:.4g} confidence, pass "
            f"delta={1 - values['delta']:.4g}."
        )


def seed_sequence(random_state: Any) -> np.random.SeedSequence:
    """Return the root from which a fit spawns its independent random streams."""
    if is_integer(random_state) and random_state >= 0:
        return np.random.SeedSequence(int(random_state))
    if isinstance(random_state, np.random.Generator):
        return np.random.SeedSequence(list(random_state.bytes(16)))
    require(
        random_state is None or isinstance(random_state, np.random.RandomState),
        "random_state",
        random_state,
        "None, a non-negative integer, a RandomState or a Generator",
    )
    return np.random.SeedSequence(list(check_random_state(random_state).bytes(16)))


def prediction_rng(random_state: Any) -> np.random.Generator:
    """Return the generator of a Gibbs prediction; None is fresh entropy, whatever was seeded."""
    return np.random.default_rng(None if random_state is None else seed_sequence(random_state))
