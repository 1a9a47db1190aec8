"""The feature tables that some cells need."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from voxtune.features.extraction import Extraction
from voxtune.features.representation import Representation
from voxtune.features.table import FeatureTable
from voxtune.study.cells import Cell, PlannedDataset


def feature_tables(
    cells: Iterable[Cell], extraction: Extraction
) -> Iterator[tuple[tuple[str, Representation], FeatureTable]]:
    """A table for each dataset and representation, covering the pool only as far as some method looks at it."""
    reaches: dict[PlannedDataset, dict[Representation, int]] = defaultdict(lambda: defaultdict(int))
    for dataset, configured in dict.fromkeys((cell.draw.dataset, cell.configured) for cell in cells):
        for features in configured.all_features:
            reaches[dataset][features] = max(reaches[dataset][features], configured.reach(dataset.corpus))
    for dataset, own in reaches.items():
        for features, reach in own.items():
            table = extraction.table(dataset.corpus, reach, features, dataset.study.protocol.grid, list(own))
            yield (dataset.name, features), table
