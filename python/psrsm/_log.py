"""Where the library's log goes."""

import logging
import os
import sys
import warnings
from types import FrameType

from psrsm._native import InputWarning


def log(is_warning: bool, source: str, text: str) -> None:
    if is_warning:
        warnings.warn(text, InputWarning, stacklevel=_caller())
    elif source.startswith("esm"):
        # A download of gigabytes should not look like a hang.
        print(f"psrsm: {text}", file=sys.stderr)
    else:
        logging.getLogger("psrsm").info("%s", text)


def _caller() -> int:
    """The stack level, from `log`, of the first frame outside this package."""
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        frame, level = frame.f_back, level + 1
    return level
