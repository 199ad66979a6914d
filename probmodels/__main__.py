"""``python -m probmodels`` is the ``probmodels`` command."""

import sys

from probmodels.cli import main

if __name__ == "__main__":
    sys.exit(main())
