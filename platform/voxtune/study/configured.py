"""A method as one study configures it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

from voxtune.arrays import Arrays
from voxtune.data.corpus import Corpus
from voxtune.features.columns import TABLE, TableColumns
from voxtune.features.representation import Representation, Segmented
from voxtune.features.views import settings_of, with_settings
from voxtune.hashing import digest
from voxtune.method.base import Method, Resources
from voxtune.method.discovery import Inputs
from voxtune.method.space import Choice, Dimension, Fixed, Integer, LogUniform, Params, Range, Space, Uniform, Value
from voxtune.study.schema import MethodEntry

OF_FEATURES = "features."  # before a feature setting that is searched along with the parameters
RANGES: dict[str, type[Range]] = {"log": LogUniform, "uniform": Uniform, "int": Integer}


@dataclass(eq=False)
class Configured:
    name: str  # in this study's results
    kind: str  # as the study names it
    reference: str  # its portable form
    method: type[Method]
    space: Space
    input: str | list[str] | None  # as the study names it, or TABLE; None for the method's own
    inputs: Inputs | None  # their portable form
    plain: Representation  # its features, before the study's settings
    features: Representation  # of the first trial
    resources: Resources
    weights: str | None
    pretrained: Arrays
    all_features: list[Representation] = field(init=False)  # that a trial may ask for

    def __post_init__(self) -> None:
        choices = {n: d.values for n, d in self.space.items() if n.startswith(OF_FEATURES) and isinstance(d, Choice)}
        combinations = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
        self.all_features = list(dict.fromkeys(map(self.features_for, combinations)))

    @property
    def needs_pool(self) -> bool:
        stage = self.method.stage
        return self.method.uses_pool or (stage is not None and stage.over == "pool")

    def reach(self, corpus: Corpus) -> int:
        """How many of the corpus's first recordings it can meet."""
        if not self.needs_pool:
            return corpus.n_scored
        return corpus.n_alike if self.method.pool_is_alike else len(corpus.recordings)

    @property
    def own_segment_lengths(self) -> bool:
        return any(isinstance(features, Segmented) and features.segment_seconds for features in self.all_features)

    @cached_property
    def pretrained_digest(self) -> str:
        return digest(*self.pretrained.values()) if self.pretrained else ""

    def on(self, corpus: Corpus) -> Configured:
        """A method for any vector takes a table's columns, unless the study has chosen its input."""
        if corpus.table is None or not self.method.any_vector or self.input is not None:
            return self
        columns = TableColumns(tuple(corpus.table.names))
        space = {name: dimension for name, dimension in self.space.items() if not name.startswith(OF_FEATURES)}
        return replace(self, space=space, input=TABLE, inputs=TABLE, plain=columns, features=columns)

    def features_for(self, params: Params) -> Representation:
        """Settings without effect go back to their defaults, so that equal features compare equal."""
        features = with_settings(self.features, _feature_settings(params))
        return with_settings(features, {name: settings_of(self.plain)[name] for name in features.unused})

    def entry(self) -> MethodEntry:
        """The same configuration with nothing left to a default."""
        space = {name: written(dimension) for name, dimension in self.space.items()}
        return MethodEntry(
            method=self.kind,
            name=self.name,
            input=self.input,
            params=own_params(space),
            features={} if self.input == TABLE else settings_of(self.features) | _feature_settings(space),
            weights=self.weights,
            gpus=self.resources.gpus,
        )


def own_params(params: Params) -> dict[str, Value]:
    """A trial's parameters as its method knows them."""
    return {name: value for name, value in params.items() if not name.startswith(OF_FEATURES)}


def written(dimension: Dimension) -> object:
    """A dimension as a study file spells it."""
    if isinstance(dimension, Fixed):
        return dimension.default
    if isinstance(dimension, Choice):
        return {"choice": list(dimension.values), "default": dimension.default}
    word = next(word for word, kind in RANGES.items() if isinstance(dimension, kind))
    number = int if word == "int" else float
    return {word: [number(dimension.low), number(dimension.high)], "default": number(dimension.default)}


def _feature_settings(params: Params) -> dict[str, Value]:
    return {name.removeprefix(OF_FEATURES): value for name, value in params.items() if name.startswith(OF_FEATURES)}
