"""Decision trees as plain arrays, and growing a forest of them at equal priors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from voxtune.method import Array, Floats, Ints, Labelled

if TYPE_CHECKING:
    from sklearn.tree import BaseDecisionTree


@dataclass(frozen=True)
class Trees:
    """All the trees' nodes, end to end. Plain arrays outlive scikit-learn's own tree format."""

    roots: Ints  # (trees,)
    children: Ints  # (nodes, 2); a leaf is its own child
    feature: Ints  # (nodes,)
    threshold: Floats  # (nodes,)
    value: Floats  # (nodes, classes) shares, or (nodes, 1) for regression
    depth: int

    @classmethod
    def of(cls, estimators: Sequence[BaseDecisionTree]) -> Trees:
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
            value=np.concatenate([tree.value[:, 0] for tree in trees]),
            depth=max(tree.max_depth for tree in trees),
        )

    def leaves(self, values: Array) -> Floats:
        """(n, trees, classes) the value of the leaf that each row reaches."""
        node = np.tile(self.roots, (len(values), 1))
        for _ in range(self.depth):
            right = np.take_along_axis(values, self.feature[node], axis=1) > self.threshold[node]
            node = self.children[node, right.astype(int)]
        return self.value[node]


def grow_forest(values: Array, labelled: Labelled, n_trees: int, seed: int, **limits: int) -> Trees:
    """`limits` are DecisionTreeClassifier's."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier

    # A split scans one feature over many samples, which is contiguous in column order.
    values = np.ascontiguousarray(values.T).astype(np.float32).T
    rng, trees = np.random.default_rng(seed), []
    bootstraps = _balanced_bootstraps(labelled, rng)
    with config_context(skip_parameter_validation=True):
        for _ in range(n_trees):
            tree = DecisionTreeClassifier(max_features="sqrt", random_state=int(rng.integers(2**31)), **limits)
            trees.append(tree.fit(values, labelled.labels, next(bootstraps), check_input=False))
    return Trees.of(trees)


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
