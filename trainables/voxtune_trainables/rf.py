from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from voxtune.method import (
    ArrayClassifier,
    Context,
    Floats,
    Integer,
    Ints,
    Labelled,
    Method,
    Params,
    Samples,
    Spectrogram,
    Unlabelled,
)


@dataclass(frozen=True)
class FittedForest(ArrayClassifier):
    """All the trees' nodes, end to end. Plain arrays outlive scikit-learn's own tree format."""

    roots: Ints  # (trees,)
    children: Ints  # (nodes, 2); a leaf is its own child
    feature: Ints  # (nodes,)
    threshold: Floats  # (nodes,)
    shares: Floats  # (nodes, classes)
    depth: int

    @classmethod
    def of(cls, estimators: Sequence[DecisionTreeClassifier]) -> "FittedForest":
        trees = [estimator.tree_ for estimator in estimators]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum(sizes) - sizes
        children = np.concatenate([np.column_stack([t.children_left, t.children_right]) for t in trees])
        own = np.arange(len(children))[:, None]
        return cls(
            roots=roots,
            children=np.where(children < 0, own, children + np.repeat(roots, sizes)[:, None]),
            feature=np.concatenate([np.maximum(tree.feature, 0) for tree in trees]),
            threshold=np.concatenate([tree.threshold for tree in trees]),
            shares=np.concatenate([tree.value[:, 0] for tree in trees]),
            depth=max(tree.max_depth for tree in trees),
        )

    def predict(self, samples: Samples) -> Floats:
        values = samples.values().reshape(len(samples), -1)
        node = np.tile(self.roots, (len(values), 1))
        for _ in range(self.depth):
            right = np.take_along_axis(values, self.feature[node], axis=1) > self.threshold[node]
            node = self.children[node, right.astype(int)]
        return np.asarray(self.shares[node].mean(axis=1))


class RandomForest(Method):
    """Random forest on flattened spectrogram segments."""

    source = "Trinh 2021, section 4.2"
    features = Spectrogram()
    classifier = FittedForest
    space = {"trees": Integer(10, 100, default=30), "depth": Integer(3, 30, default=20)}
    presets = {"published": {"trees": 10, "depth": 20}}
    keeps_training_rows = False

    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> FittedForest:
        # A split scans one feature over many samples, which is contiguous in column order.
        values = np.ascontiguousarray(labelled.values().reshape(len(labelled), -1).T).astype(np.float32).T
        rng, trees = np.random.default_rng(context.seed), []
        bootstraps = _balanced_bootstraps(labelled, rng)
        for _ in range(params["trees"]):
            tree = DecisionTreeClassifier(
                max_depth=params["depth"], max_features="sqrt", random_state=int(rng.integers(2**31))
            )
            trees.append(tree.fit(values, labelled.labels, next(bootstraps), check_input=False))
        return FittedForest.of(trees)


def _balanced_bootstraps(labelled: Labelled, rng: np.random.Generator) -> Iterator[Ints]:
    """For each tree, (n,) how often each sample is drawn: as many of each class, from as many speakers.

    Trees memorise speakers, so under class weights alone a new voice would lean to the class with more of them.
    """
    classes = [np.flatnonzero(labelled.labels == label) for label in range(labelled.n_classes)]
    groups = [np.unique(labelled.group[rows]) for rows in classes]
    n_groups, n_draws = min(map(len, groups)), min(map(len, classes))
    while True:
        drawn = [
            rng.choice(rows[np.isin(labelled.group[rows], rng.choice(own, n_groups, replace=False))], n_draws)
            for rows, own in zip(classes, groups, strict=True)
        ]
        yield np.bincount(np.concatenate(drawn), minlength=len(labelled))
