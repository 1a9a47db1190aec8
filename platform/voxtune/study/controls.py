"""A dataset as it is planned, with the controls that the protocol asks for. Each control is a dataset of its own."""

from collections.abc import Iterator

from voxtune.data.corpus import Corpus
from voxtune.errors import InputError
from voxtune.protocol.cohort import shuffled
from voxtune.protocol.seeds import derive_seed
from voxtune.protocol.splits import make_splits
from voxtune.study.cells import PlannedDataset
from voxtune.study.schema import Study


def with_controls(name: str, study: Study, corpus: Corpus) -> Iterator[PlannedDataset]:
    """Each has a study of its own, with one split."""
    given, protocol = study.datasets[name], study.protocol
    positive = corpus.positive_class(given.positive or study.datasets[given.train_on or name].positive)
    splits = {name: "speaker" if protocol.split == "both" else protocol.split}
    if protocol.split == "both" and given.train_on is None:
        splits[f"{name}.segments"] = "segment"
    for stem, split in splits.items():
        for shuffle in range(protocol.permutations + 1):
            own = f"{stem}.shuffled-{shuffle}" if shuffle else stem
            if own != name and own.casefold() in map(str.casefold, study.datasets):
                raise InputError(f"the dataset {own!r} has the name of a control of {name!r}; rename it")
            changes = {"protocol": protocol.model_copy(update={"split": split})}
            changed = study.model_copy(update=changes | {"final_models": study.final_models and own == name})
            seed = derive_seed(protocol.seed, "labels", shuffle)
            rows = shuffled(corpus, seed, protocol.folds == "given" and given.train_on is None) if shuffle else corpus
            yield PlannedDataset(own, changed, rows, make_splits(rows, changed.protocol), positive, name, shuffle)
