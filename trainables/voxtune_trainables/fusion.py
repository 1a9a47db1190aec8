from voxtune.method import AcousticStatistics, Views
from voxtune_trainables.encoders.inputs import Wav2Vec2, Whisper
from voxtune_trainables.probe import Probe


class Fusion(Probe):
    """Ridge regression on several views, with their linear kernels averaged."""

    features = Views((("wav2vec2", Wav2Vec2()), ("whisper", Whisper()), ("acoustic", AcousticStatistics())))
    any_vector = False
