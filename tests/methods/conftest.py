import numpy as np
import pytest

from support.in_process import plan_of, table_of
from support.studies import small_study
from voxtune.data.synthetic import write_corpus
from voxtune.method.handing import as_labelled


@pytest.fixture(scope="package")
def samples_of(tmp_path_factory):
    """Gives all the samples of 36 synthetic speakers in any representation, with their true labels, and their table."""
    (dataset,) = plan_of(small_study(write_corpus(tmp_path_factory.mktemp("corpus"), 36, seed=1))).datasets

    def samples(features):
        table = table_of(dataset, features)
        return as_labelled(table, dataset.splits.units, np.array(dataset.splits.labels)), table

    return samples
