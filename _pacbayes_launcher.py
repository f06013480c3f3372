"""Starts the ``pacbayes`` command. It lies outside the package, whose import takes seconds."""

import os
import signal


def main() -> int:
    # No `except` will do: a compiled module turns an interrupt of its import into another error.
    if (handler := signal.getsignal(signal.SIGINT)) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    from sklearn_pacbayes import _cli

    signal.signal(signal.SIGINT, handler)
    return _cli.main()
