"""Freeze, optimize, inspect and run TensorFlow models, without TensorFlow.

>>> report = floe.freeze("saved_model", "frozen.pb")
>>> model = floe.load("frozen.pb")
>>> outputs = model.run({"image": array})
"""

from floe._arrays import Spec
from floe._checkpoint import list_checkpoint, read_checkpoint
from floe._compare import Difference, compare
from floe._model import Cost, Model, Signature, load
from floe._native import VERSION as _VERSION
from floe._native import Error
from floe._score import ScoreReport, score
from floe._show import show
from floe._transform import Report, freeze, list_passes, opt

__version__: str = _VERSION
__all__ = [
    "Cost",
    "Difference",
    "Error",
    "Model",
    "Report",
    "ScoreReport",
    "Signature",
    "Spec",
    "compare",
    "freeze",
    "list_checkpoint",
    "list_passes",
    "load",
    "opt",
    "read_checkpoint",
    "score",
    "show",
]
