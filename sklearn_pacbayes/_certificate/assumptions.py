"""The assumptions that several kinds of certificate share."""

INDEPENDENT_ROWS = (
    "The training rows and the new rows are independent draws from one distribution: no drift, "
    "no repeated subjects, no oversampling."
)
NO_PICKING = (
    "This fit was not picked among several (seeds, settings) by its results, unless delta is "
    "shared among them, as get_certificate does for a search."
)
KNOWN_LABELS = "The set of labels was known beforehand: new rows bring no class that was not seen."
