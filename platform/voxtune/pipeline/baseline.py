"""The score without audio. A study that has no such method gets one beside it, at its defaults."""

import warnings
from collections.abc import Iterator

import numpy as np

from voxtune.arrays import Floats, Ints
from voxtune.data.people import WANTED, number_of
from voxtune.features.demographics import Demographics
from voxtune.features.table import FeatureTable
from voxtune.folder.records import CellId
from voxtune.method import handing
from voxtune.method.base import Context
from voxtune.method.discovery import load_method
from voxtune.method.space import defaults
from voxtune.protocol.units import Units
from voxtune.results.saved import NO_AUDIO
from voxtune.study.cells import PlannedDataset
from voxtune.study.plan import Plan, misfit_of_columns

_METHOD = "demographics"


def no_audio_method(plan: Plan, dataset: PlannedDataset) -> str | None:
    """Its name in the dataset's results; None where neither age nor sex can be used."""
    own = [cell.configured for cell in plan.cells if cell.draw.dataset is dataset]
    method = load_method(_METHOD)
    if name := next((each.name for each in own if each.method is method), None):
        return name
    can_add = not dataset.shuffle and not misfit_of_columns(dataset.corpus, Demographics())
    return NO_AUDIO if can_add and not np.isnan(_ages_and_sexes(dataset)).all() else None


def added_baseline(plan: Plan, dataset: PlannedDataset) -> Iterator[tuple[CellId, Ints, Floats]]:
    """Each cell's test recordings and their probabilities. These fits take milliseconds, so the driver does them."""
    if no_audio_method(plan, dataset) != NO_AUDIO:
        return
    method, values, splits = load_method(_METHOD), _ages_and_sexes(dataset), dataset.splits
    table = FeatureTable.of(
        method.features, enumerate(values[:, None]), np.zeros(len(values)), dataset.study.protocol.grid
    )

    def whole(chosen: Ints) -> Units:
        units = splits.units[chosen[np.unique(splits.units.recording[chosen], return_index=True)[1]]]
        return Units(**vars(units) | {"segment": np.zeros(len(units), int)})

    for draw in dict.fromkeys(c.draw for c in plan.cells if c.draw.dataset is dataset and not c.id.is_final):
        known, test = whole(draw.labelled), whole(draw.fold.test)
        labelled = handing.as_labelled(table, known, dataset.corpus.labels[known.recording])
        with warnings.catch_warnings(action="ignore"):  # the solver's, which elsewhere end in a worker's log
            classifier = method().fit(labelled, labelled[:0], defaults(method.space), Context(draw.seed()))
        probabilities = handing.predict(classifier, handing.as_unlabelled(table, test).inputs(), labelled.n_classes)
        yield (
            CellId(dataset.name, NO_AUDIO, draw.budget, draw.fold.repeat, draw.fold.number),
            test.recording,
            probabilities,
        )


def _ages_and_sexes(dataset: PlannedDataset) -> Floats:
    """(n_scored, 2). What cannot be read is unknown here, since the study did not ask for this method."""
    cells = dataset.corpus.scored.reindex(columns=list(WANTED), fill_value="")
    return np.array([[number_of(name, cell) for cell in cells[name]] for name in WANTED], np.float64).T
