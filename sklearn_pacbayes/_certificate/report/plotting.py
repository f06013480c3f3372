"""The optional import of matplotlib."""

from typing import Any


def axes_or_new(ax: Any) -> Any:
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "Plotting needs matplotlib. Install it, or this package's extra 'plot'."
        ) from error
    return pyplot.subplots(layout="constrained")[1]
