"""Estimators for scikit-learn, each a thin wrapper around a spec."""

try:
    import sklearn  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError(
        "logicover.estimators needs scikit-learn, which is not installed: "
        'install it with `pip install "logicover[estimators]"`'
    ) from error

from logicover.estimators.classifier import CoverClassifier
from logicover.estimators.medoids import Medoids
from logicover.estimators.mixture import ExemplarMixture
from logicover.estimators.quantizer import CoverQuantizer

__all__ = ["CoverClassifier", "CoverQuantizer", "ExemplarMixture", "Medoids"]
