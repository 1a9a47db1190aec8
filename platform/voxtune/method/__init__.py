"""All that a method needs from voxtune. Importing it takes only NumPy and SciPy."""

from voxtune.arrays import Array, Arrays, Floats, Ints, Mask
from voxtune.data.waveform import Waveform
from voxtune.features.acoustic import AcousticStatistics
from voxtune.features.demographics import Demographics
from voxtune.features.encoder import Encoder, Extract
from voxtune.features.representation import FromAudio, FromColumns, Representation, Segmented
from voxtune.features.spectrogram import Spectrogram
from voxtune.features.table import Edited
from voxtune.features.views import Edits, Views
from voxtune.method.base import Classifier, Context, Method, Resources, Stage
from voxtune.method.epochs import Epochs
from voxtune.method.samples import Labelled, Samples, Unlabelled
from voxtune.method.space import Choice, Dimension, Fixed, Free, Integer, LogUniform, Params, Share, Space, Uniform
from voxtune.method.stored import ArrayClassifier, from_arrays, to_arrays
from voxtune.protocol.imbalance import Imbalance

__all__ = [
    "AcousticStatistics",
    "Array",
    "ArrayClassifier",
    "Arrays",
    "Choice",
    "Classifier",
    "Context",
    "Demographics",
    "Dimension",
    "Edited",
    "Edits",
    "Encoder",
    "Epochs",
    "Extract",
    "Fixed",
    "Floats",
    "Free",
    "FromAudio",
    "FromColumns",
    "Imbalance",
    "Integer",
    "Ints",
    "Labelled",
    "LogUniform",
    "Mask",
    "Method",
    "Params",
    "Representation",
    "Resources",
    "Samples",
    "Segmented",
    "Share",
    "Space",
    "Spectrogram",
    "Stage",
    "Uniform",
    "Unlabelled",
    "Views",
    "Waveform",
    "from_arrays",
    "to_arrays",
]
