"""The deep double-side learning ensemble (Li et al. 2020). Each stage is a scikit-learn estimator."""

__all__ = ["BaggedSvmEnsemble", "EmbeddedSparseAutoencoder", "IterativeMeansClustering", "L1Selector"]


def __getattr__(name: str) -> type:
    """Import the stages on first use: planning a study must not pay for scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # As statements, which a method's fingerprint follows.
    from voxtune_trainables.ddslem.autoencoder import EmbeddedSparseAutoencoder
    from voxtune_trainables.ddslem.clustering import IterativeMeansClustering
    from voxtune_trainables.ddslem.ensemble import BaggedSvmEnsemble
    from voxtune_trainables.ddslem.selection import L1Selector

    stages = (BaggedSvmEnsemble, EmbeddedSparseAutoencoder, IterativeMeansClustering, L1Selector)
    return {stage.__name__: stage for stage in stages}[name]
