"""Predicts protein secondary structure, and trains such predictors.

>>> import psrsm
>>> psrsm.predict(["MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKE"])[0].ss

The results are those of the `psrsm` command, to the byte.
"""

from psrsm._api import Model, evaluate, load, predict, train
from psrsm._native import VERSION, Error, InputWarning, Prediction
from psrsm._results import Predictions

__version__ = VERSION
__all__ = [
    "Error",
    "InputWarning",
    "Model",
    "Prediction",
    "Predictions",
    "evaluate",
    "load",
    "predict",
    "train",
]
