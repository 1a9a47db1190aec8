from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestClassifier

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
    def of(cls, forest: RandomForestClassifier) -> "FittedForest":
        trees = [estimator.tree_ for estimator in forest.estimators_]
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
        forest = RandomForestClassifier(
            n_estimators=params["trees"],
            max_depth=params["depth"],
            # Weights alone leave pure leaves as they are. Drawing as many of each class gives equal priors.
            max_samples=int(labelled.n_classes * np.bincount(labelled.labels).min()),
            random_state=context.seed,
            n_jobs=context.threads,
        )
        # A split scans one feature over many samples, which is contiguous in column order.
        columns = np.ascontiguousarray(labelled.values().reshape(len(labelled), -1).T).astype(np.float32)
        return FittedForest.of(forest.fit(columns.T, labelled.labels, sample_weight=labelled.weights))
