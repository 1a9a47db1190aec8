"""The deep double-side learning ensemble (Li et al. 2020). Each stage is a scikit-learn estimator."""

from voxtune_trainables.ddslem.autoencoder import EmbeddedSparseAutoencoder
from voxtune_trainables.ddslem.clustering import IterativeMeansClustering
from voxtune_trainables.ddslem.ensemble import BaggedSvmEnsemble
from voxtune_trainables.ddslem.selection import L1Selector

__all__ = ["BaggedSvmEnsemble", "EmbeddedSparseAutoencoder", "IterativeMeansClustering", "L1Selector"]
