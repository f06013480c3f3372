"""``python -m sklearn_pacbayes`` is the ``pacbayes`` command."""

from ._cli import main

if __name__ == "__main__":
    raise SystemExit(main())
