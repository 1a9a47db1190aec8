"""The importers, on made-up files in the published layouts and on the published files where they are at hand."""

import numpy as np
import pandas as pd
import pytest

import voxtune
from support.in_process import plan_of
from support.tables import SHARED
from voxtune.data.corpora.oxford import _FEATURES as OXFORD

RNG = np.random.default_rng(0)
LSVT = ["Jitter->F0_abs_dif", "GNE->mean", "det_TKEO_std4_10_coef"]
LSVT_LABEL = "Binary class 1=acceptable, 2=unacceptable"


def imported(kind, source, out):
    """The table, and the corpus that its starter study reads."""
    table = voxtune.import_corpus(kind, source, out, progress=False)
    return table, plan_of(out / "study.yaml").datasets[0].corpus


def write_sakar(path, with_updrs=True):
    subject, values = np.repeat(np.arange(1, 11), 26), RNG.random((260, 26))
    table = pd.DataFrame(values).assign(updrs=np.where(subject < 6, 20 + subject, 1), label=1 * (subject < 6))
    table.drop(columns=[] if with_updrs else "updrs").set_index(subject).to_csv(path, header=False)
    return values


def write_lsvt(path, n_labels=30):
    data, label = pd.DataFrame(RNG.random((30, 3)), columns=LSVT), np.tile([1, 2, 2], 10)
    subjects = {"Subject_index": np.arange(30) // 3 + 1, "Age": 60, "Gender, 0->Male, 1->Female": 1}
    with pd.ExcelWriter(path) as writer:
        data.assign(Class=label).to_excel(writer, sheet_name="Data", index=False)
        pd.DataFrame({LSVT_LABEL: label[:n_labels]}).to_excel(writer, sheet_name="Binary response", index=False)
        pd.DataFrame(subjects).to_excel(writer, sheet_name="Subject demographics", index=False)
    return data


def test_sakar_loses_its_updrs_and_keeps_its_subject_out_of_the_features(tmp_path):
    values = write_sakar(tmp_path / "train_data.txt")
    table, corpus = imported("sakar", tmp_path, tmp_path / "out")
    np.testing.assert_array_equal(corpus.table.values, values[corpus.recordings["item"].astype(int)])
    assert table.iloc[[0, 259], :3].to_numpy().tolist() == [["1", "parkinson", "a"], ["10", "healthy", "word"]]


def test_sakars_test_file_is_refused_with_the_reason(tmp_path):
    write_sakar(tmp_path / "test_data.txt", with_updrs=False)
    with pytest.raises(voxtune.InputError, match="only patients"):
        imported("sakar", tmp_path / "test_data.txt", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_lsvt_joins_its_sheets_and_drops_a_label_among_the_features(tmp_path):
    data = write_lsvt(tmp_path / "copy.xlsx")
    table, corpus = imported("lsvt", tmp_path / "copy.xlsx", tmp_path / "out")
    assert corpus.table.names == LSVT
    np.testing.assert_allclose(table[LSVT], data, rtol=1e-14)
    assert table.iloc[4, :4].tolist() == ["2", "unacceptable", "f", "60"]


def test_lsvt_sheets_of_different_lengths_are_refused(tmp_path):
    write_lsvt(tmp_path / "copy.xlsx", n_labels=29)
    with pytest.raises(voxtune.InputError, match="29 to 30 rows"):
        imported("lsvt", tmp_path / "copy.xlsx", tmp_path / "out")


def test_oxford_finds_the_subject_in_the_name(tmp_path):
    given = pd.DataFrame(RNG.random((20, 22)), columns=OXFORD)
    given.insert(0, "name", [f"phon_R01_S{row // 2:02}_{row % 2 + 1}" for row in range(20)])
    given.insert(17, "status", np.arange(20) // 10)
    given.to_csv(tmp_path / "parkinsons.data", index=False)
    table, corpus = imported("oxford", tmp_path, tmp_path / "out")
    assert corpus.table.names == OXFORD
    assert table.iloc[9:11, :2].to_numpy().tolist() == [["S04", "healthy"], ["S05", "parkinson"]]


def test_importing_again_overwrites_no_edit(tmp_path):
    write_sakar(tmp_path / "train_data.txt")
    imported("sakar", tmp_path, tmp_path)
    for name in ("study.yaml", "table.csv"):
        voxtune.import_corpus("sakar", tmp_path, tmp_path, progress=False)
        (tmp_path / name).write_text("mine")
    with pytest.raises(voxtune.InputError, match="holds something else"):
        imported("sakar", tmp_path, tmp_path)
    assert {(tmp_path / name).read_text() for name in ("study.yaml", "table.csv")} == {"mine"}


@pytest.mark.skipif(not SHARED.exists(), reason="the published tables are not distributed with voxtune")
@pytest.mark.parametrize(
    ("kind", "folder", "shape", "speakers", "counts"),
    [
        ("sakar", "uci-sakar-2013", (1040, 26), 40, [520, 520]),
        ("lsvt", "uci-lsvt", (126, 310), 14, [42, 84]),
        ("oxford", "uci-oxford", (195, 22), 32, [48, 147]),
    ],
)
def test_the_published_files_import(tmp_path, kind, folder, shape, speakers, counts):
    _, corpus = imported(kind, SHARED / folder, tmp_path)
    assert (corpus.table.values.shape, len(set(corpus.groups))) == (shape, speakers)
    assert np.bincount(corpus.labels).tolist() == counts
