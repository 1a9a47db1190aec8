"""The feature tables that some cells need."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from voxtune.features.extraction import Extraction
from voxtune.features.representation import Representation
from voxtune.features.table import FeatureTable
from voxtune.study.cells import Cell


def feature_tables(
    cells: Iterable[Cell], extraction: Extraction
) -> Iterator[tuple[tuple[str, Representation], FeatureTable]]:
    """A table for each dataset and representation, covering the pool only as far as some method looks at it."""
    reaches: dict[str, dict[Representation, int]] = defaultdict(lambda: defaultdict(int))
    sources = {}  # a control has its source's recordings
    for dataset, configured in dict.fromkeys((cell.draw.dataset, cell.configured) for cell in cells):
        own, sources[dataset.source] = reaches[dataset.source], dataset
        for features in configured.all_features:
            own[features] = max(own[features], configured.reach(dataset.corpus))
    for name, dataset in sources.items():
        for features, reach in reaches[name].items():
            table = extraction.table(dataset.corpus, reach, features, dataset.study.protocol.grid, list(reaches[name]))
            yield (name, features), table
