"""Each method's fit, with its stage, and its prediction, on one thread as in a trial."""

import pickle
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from timings.cases import Timing
from timings.counterparts import COUNTERPARTS
from timings.extractors import dataset_of
from timings.inputs import Input
from timings.measuring import of_best_call, of_call, of_operators
from voxtune.data.cache import Cache
from voxtune.features.extraction import Extraction
from voxtune.features.table import FeatureTable
from voxtune.features.views import edits_of, encoders_in, views_in
from voxtune.files import replacing
from voxtune.hashing import digest
from voxtune.method import (
    AcousticStatistics,
    Classifier,
    Context,
    Edited,
    Encoder,
    Labelled,
    Method,
    Params,
    Representation,
    Segmented,
    Unlabelled,
)
from voxtune.method.discovery import load_method
from voxtune.method.handing import as_labelled
from voxtune.method.space import defaults

IN_TORCH = {"cnn", "cnn-1d", "fixmatch", "mean-teacher", "sgan", "sgan-baseline", "vae", "vae-baseline", "vgg16"}
# In place of the defaults, for the methods that have these parameters. A net makes one pass, in batches of 32.
REDUCED = {"width": 0.125, "epochs": 1, "min_steps": 0, "pretraining_epochs": 1, "pretraining_min_steps": 0}
REDUCED |= {"iterations": 100, "tuning_iterations": 50}
_OPERATORS = "its own time inside torch's operators"
_SEGMENTS = {"small": 96, "large": 1500}
_SEGMENTS_OF_A_NET = {"small": 48, "large": 192}
_RECORDINGS_WITH_SEGMENTS = 108
_POOLED_WIDTH = 2 * 768  # an encoder's layer: its mean and deviation
_EDITED, _COPIES = 12, 7


@dataclass(frozen=True)
class Work:
    """A third of the speakers are tested. The others are the pool, and labelled: for a method that uses it, half."""

    method: type[Method]
    table: FeatureTable
    labelled: Labelled
    pool: Unlabelled
    test: Labelled

    @classmethod
    def of(cls, name: str, given: Input) -> Work:
        method = load_method(name)
        table, units, labels = _table(method.features, given)
        samples = as_labelled(table, units, labels, method.per_session)
        if isinstance(method.features, Segmented):
            count = (_SEGMENTS_OF_A_NET if name in IN_TORCH else _SEGMENTS)[given.size]
            samples = samples[np.linspace(0, len(samples) - 1, count, dtype=int)]
        pair = samples.speaker // 2  # one of each class
        train, test = samples[pair % 3 > 0], samples[pair % 3 == 0]
        pool = Unlabelled(**{field.name: getattr(train, field.name) for field in fields(Unlabelled)})
        return cls(method, table, samples[pair % 3 == 1] if method.uses_pool else train, pool, test)

    @property
    def params(self) -> Params:
        return {name: REDUCED.get(name, value) for name, value in defaults(self.method.space).items()}

    def fit(self) -> Classifier:
        table, params = self.table, self.params
        context = Context(0, features=table.representation, widths=table.widths, edited=table.edited)
        if stage := self.method.stage_for(params):
            seen = self.pool if stage.over == "pool" else self.labelled
            prepared = self.method().prepare(seen, {name: params[name] for name in stage.params}, context)
            context = replace(context, prepared=prepared)
        return self.method().fit(self.labelled, self.pool[: None if self.method.uses_pool else 0], params, context)


def timings(name: str, given: Input) -> Iterator[Timing]:
    """Cold is the first call in a process that has imported the libraries."""
    work, fitted = Work.of(name, given), []
    calls = {"fit": lambda: fitted.append(work.fit()), "predict": lambda: fitted[0].predict(work.test.inputs())}
    with threadpool_limits(1):
        costs = {step: {"cold": of_call(call), "warm": of_best_call(call)} for step, call in calls.items()}
        if name in IN_TORCH:
            baseline, least = _OPERATORS, {step: of_operators(call) for step, call in calls.items()}
        else:
            baseline, least = _counterpart(name, work)
    for step, states in costs.items():
        yield from (Timing(f"{step}, {state}", cost, baseline, least[step]) for state, cost in states.items())


def _counterpart(name: str, work: Work):
    model, labels = make_pipeline(*COUNTERPARTS[name](work.params)), np.full(len(work.pool), -1)
    labels[np.isin(work.pool.speaker, work.labelled.speaker)] = work.labelled.labels
    train, test = (own.values().reshape(len(own), -1).astype(np.float32) for own in (work.pool, work.test))
    calls = {"fit": partial(model.fit, train, labels), "predict": partial(model.predict, test)}
    with warnings.catch_warnings(action="ignore"):  # of fits that are cut short
        least = {step: of_best_call(call) for step, call in calls.items()}
    return ", ".join(dict.fromkeys(type(step).__name__ for step in model)), least


def _table(features: Representation, given: Input):
    """With its units and their labels. It is kept for the other methods that have these features."""
    if not (kept := given.folder / f"{digest(repr(features))}.pickle").exists():
        if encoders_in(features):
            acoustic, *rest = _table(AcousticStatistics(), given)
            made = _as_wide_as(features, acoustic), *rest
        else:
            dataset = dataset_of(given)
            count = len(given.recordings[: _RECORDINGS_WITH_SEGMENTS if isinstance(features, Segmented) else None])
            table = Extraction(Cache.of_user()).table(dataset.corpus, count, features, dataset.study.protocol.grid)
            made = table, dataset.splits.units[:count], dataset.splits.labels[:count]
        with replacing(kept) as path:
            path.write_bytes(pickle.dumps(made))
    return pickle.loads(kept.read_bytes())


def _as_wide_as(features: Representation, acoustic: FeatureTable) -> FeatureTable:
    """Noisy projections of the acoustic statistics stand in for encoders, which would take minutes."""
    rng, width = np.random.default_rng(0), acoustic.rows.shape[1]
    widths = tuple(view.span * _POOLED_WIDTH if isinstance(view, Encoder) else width for view in views_in(features))
    rows = acoustic.rows @ rng.standard_normal((width, sum(widths)), np.float32)
    rows += rows.std() / 10 * rng.standard_normal(rows.shape, np.float32)
    copies = rows[:_EDITED, None] + rng.standard_normal((_EDITED, _COPIES, sum(widths)), np.float32)
    edited = Edited(np.arange(_EDITED), copies) if edits_of(features) else None
    return replace(acoustic, representation=features, rows=rows, widths=widths, edited=edited)
