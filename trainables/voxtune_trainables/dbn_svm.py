from voxtune_trainables.vectors.belief import BeliefNet
from voxtune_trainables.vectors.pretraining import SvmOnCodes


class DbnSvm(BeliefNet, SvmOnCodes):
    """RBF support vector machine on the codes of a deep belief net."""
