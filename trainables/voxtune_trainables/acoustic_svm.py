from voxtune.method import Stage
from voxtune_trainables.rbf_svm import RbfSvm
from voxtune_trainables.vectors.kernels import SVM


class AcousticSvm(RbfSvm):
    """RBF support vector machine on per-recording acoustic statistics, standardised on the pool."""

    any_vector = False
    space = {**SVM}
    stage = Stage(over="pool")
