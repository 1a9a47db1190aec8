"""The interface that methods implement."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal, Self

from voxtune.arrays import Arrays, Floats
from voxtune.features.representation import Representation
from voxtune.features.table import Edited
from voxtune.method.epochs import Epochs
from voxtune.method.samples import Labelled, Samples, Unlabelled
from voxtune.method.space import Params, Space
from voxtune.protocol.imbalance import Imbalance


@dataclass(frozen=True)
class Resources:
    """What one trial holds. `cpus` is also its thread count. `gpus` is taken only where there are some."""

    cpus: int = 1
    gpus: float = 0.0


@dataclass(frozen=True)
class Stage:
    """Work that `Method.prepare` does once, for many trials. It is computed again for each setting of `params`.

    Over the `pool` it serves all of a fold's budgets. Over the `budget` it sees one budget's samples,
    without their labels. Over `labelled` it gets just what `fit` gets, labels too, so each inner fold has its own.
    """

    over: Literal["pool", "budget", "labelled"]
    params: tuple[str, ...] = ()


@dataclass(frozen=True)
class Context:
    """The circumstances of one fit. Its arrays are read-only."""

    seed: int
    gpus: float = 0.0  # the share of a card that it holds
    threads: int = 1
    features: Representation | None = None  # with this fit's settings
    widths: tuple[int, ...] = ()  # of each view in a sample's vector; empty for a table's columns
    edited: Edited | None = None  # in a stage, if the features have `edits`: of some of its own recordings
    prepared: Arrays = field(default_factory=dict)  # the stage's result
    pretrained: Arrays = field(default_factory=dict)  # from the study's `weights`
    epochs: Epochs = field(default_factory=Epochs)
    imbalance: Imbalance = field(default_factory=Imbalance)  # switch on this, never on the fit's own class counts

    @property
    def device(self) -> str:
        return "cuda" if self.gpus else "cpu"


class Classifier(ABC):
    """A fitted model."""

    @abstractmethod
    def predict(self, samples: Samples) -> Floats:
        """(n, classes) probabilities under equal class priors. A row depends on its own `session` alone."""

    def embed(self, samples: Samples) -> Floats | None:
        """(n, features) that it has learnt, if any, for a picture."""
        return None

    def imitate(self, samples: Samples) -> Floats | None:
        """(n, frames, bins) from 0 to 1, generated or reconstructed, if it can make any, for a picture."""
        return None

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write files into an existing folder, without pickle."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> Self: ...


class Method(ABC):
    """A way to fit a classifier. It gets training data, and later test inputs; it never scores itself."""

    features: ClassVar[Representation]
    any_vector: ClassVar[bool] = False  # it takes a table's columns, or a study's `input`, in place of `features`
    per_session: ClassVar[bool] = False  # a prediction may depend on all the recordings of its session
    classifier: ClassVar[type[Classifier]]
    space: ClassVar[Space] = {}
    presets: ClassVar[Mapping[str, Params]] = {}
    resources: ClassVar[Resources] = Resources()
    stage: ClassVar[Stage | None] = None
    uses_pool: ClassVar[bool] = False  # in `fit`; otherwise its pool is empty
    pool_is_alike: ClassVar[bool] = False  # its pool has only rows that match the dataset's `labelled` filter
    most_samples: ClassVar[int | None] = None  # budgets with more labelled samples are skipped
    keeps_training_rows: ClassVar[bool] = True  # its saved model is then held back from remote servers
    in_default_study: ClassVar[bool] = False  # with `any_vector`, in that of a table
    source: ClassVar[str] = ""  # the publication, if any
    twin: ClassVar[str | None] = None  # the method that is the same model, learning from labels alone
    pretrained: ClassVar[tuple[str, ...]] = ()  # the tensors that it takes from a study's `weights`

    @classmethod
    def stage_for(cls, params: Params) -> Stage | None:
        """The stage of a fit with these parameters. It may narrow `stage` from the pool to the budget."""
        return cls.stage

    def prepare(self, samples: Unlabelled, params: Params, context: Context) -> Arrays:
        """Compute the declared stage. `params` holds only the stage's own."""
        raise NotImplementedError(f"{type(self).__name__} declares a stage but has no `prepare`")

    @abstractmethod
    def fit(self, labelled: Labelled, pool: Unlabelled, params: Params, context: Context) -> Classifier: ...
