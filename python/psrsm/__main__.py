"""The `psrsm` command."""

import os
import signal
import sys

from psrsm import _native


def main() -> None:
    # The command handles Ctrl-C itself.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Not `-m psrsm`, which would import any psrsm.py in the working directory.
    itself = [sys.executable, os.path.abspath(sys.argv[0])]
    os._exit(_native.main(sys.argv, itself))


if __name__ == "__main__":
    main()
