"""`CoverClassifier` beside 1-NN on all points and imbalanced-learn's `CondensedNearestNeighbour`, cross-validated."""

import argparse
import sys

import numpy as np
from common import Table
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import CondensedNearestNeighbour, EditedNearestNeighbours
from sklearn import datasets
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from logicover.estimators import CoverClassifier

# The steps before 1-NN. By default the peer keeps the whole of the rarest class, and with "all" it condenses that too.
# More seeds bring its size near ours.
SAMPLERS = {
    "All points": [],
    "CNN": [CondensedNearestNeighbour(random_state=0)],
    'CNN, "all"': [CondensedNearestNeighbour(sampling_strategy="all", random_state=0)],
    'CNN, "all", 10 seeds': [CondensedNearestNeighbour(sampling_strategy="all", n_seeds_S=10, random_state=0)],
    "Ours": [CoverClassifier()],
    "Ours, margin 0.1": [CoverClassifier(margin=0.1)],
    "Edited, then ours": [EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode"), CoverClassifier()],
}


def data_sets(usps):
    """Each with the steps that it needs first: features in different units are standardised."""
    yield "Digits", datasets.load_digits(return_X_y=True), []
    yield "Iris", datasets.load_iris(return_X_y=True), []
    yield "Wine", datasets.load_wine(return_X_y=True), [StandardScaler()]
    yield "Breast cancer", datasets.load_breast_cancer(return_X_y=True), [StandardScaler()]
    yield "Noisy moons", datasets.make_moons(600, noise=0.25, random_state=0), []
    if usps:
        with np.load(usps) as file:
            yield "USPS", (file["X"].astype(float), file["y"]), []


def cross_validate(steps, X, y):
    """The mean number of prototypes, and the mean accuracy."""
    folds = []
    for train, test in RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0).split(X, y):
        model = make_pipeline(*steps, KNeighborsClassifier(1)).fit(X[train], y[train])
        folds.append((model[-1].n_samples_fit_, model.score(X[test], y[test])))
    return np.mean(folds, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("usps", nargs="?", help="a .npz of USPS digits, with X and y")
    table = Table("Data", *SAMPLERS)
    met = {}
    for name, (X, y), first in data_sets(parser.parse_args().usps):
        found = {label: cross_validate([*first, *steps], X, y) for label, steps in SAMPLERS.items()}
        ours, peer = found["Ours"], found["CNN"]
        met[name] = ours[0] < peer[0] and ours[1] >= peer[1]
        cells = [f"{count:,.0f} at {accuracy:.1%}" for count, accuracy in found.values()]
        table.row(name, *cells, met=met[name])
    # The target is set on the digits. The other rows show how far it carries.
    return not met["Digits"]


if __name__ == "__main__":
    with threadpool_limits(1):  # the peer makes thousands of tiny queries, which threads only slow down
        sys.exit(main())
