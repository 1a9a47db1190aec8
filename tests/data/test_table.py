import numpy as np
import pandas as pd
import pytest

from support.studies import wanted
from support.tables import saved, voices
from voxtune import InputError
from voxtune.data.table import load_table

CLEAN = voices(12, 2, 4)
CLEAN.loc[3, "F1"] = np.nan


def load(path, ignore=(), keep=(), **options):
    return load_table(path, wanted(**options), ignore, keep)


@pytest.fixture
def read(tmp_path):
    return lambda table, **options: load(saved(table, tmp_path / "table.csv"), **options)


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)


WAYS = {
    "semicolons.csv": lambda path: CLEAN.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-8-sig"),
    "tabs.tsv": lambda path: CLEAN.to_csv(path, index=False, sep="\t", na_rep="NA", lineterminator="\r\n"),
    "with-index.csv": lambda path: CLEAN.to_csv(path),
    "titled.csv": lambda path: path.write_text("Voice study\n\n" + CLEAN.to_csv(index=False).replace("\n", "\n,,\n")),
    "footnote.csv": lambda path: path.write_text(CLEAN.to_csv(index=False) + "Recorded in 2026\n"),
    "book.xlsx": lambda path: workbook(path, Notes=pd.DataFrame({"about": ["x"]}), Data=CLEAN),
    "columns.parquet": lambda path: CLEAN.set_axis(CLEAN.index**2).astype({"label": "category"}).to_parquet(path),
}


@pytest.mark.parametrize("name", WAYS)
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, read, name):
    WAYS[name](tmp_path / name)
    corpus, clean = load(tmp_path / name), read(CLEAN)
    assert corpus.table.names == ["F0", "F1", "F2", "F3"]
    np.testing.assert_array_equal(corpus.table.values, clean.table.values)
    pd.testing.assert_frame_equal(*(own.recordings.drop(columns="row") for own in (corpus, clean)))


def test_an_item_is_the_rows_number_from_0_and_the_files_order_changes_nothing_else(read):
    corpus = read(CLEAN)
    np.testing.assert_array_equal(corpus.table.values, CLEAN.iloc[corpus.recordings["item"].astype(int), 2:])
    np.testing.assert_array_equal(read(CLEAN[::-1]).table.values, corpus.table.values)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_numbered_speaker_and_a_coded_label_read_as_they_show(tmp_path, suffix):
    table, path = CLEAN.assign(speaker=CLEAN.index // 2 * 1.0, label=CLEAN.index // 2 % 2), tmp_path / f"t{suffix}"
    table.to_excel(path, index=False) if suffix == ".xlsx" else table.to_parquet(path)
    corpus = load(path)
    assert (corpus.classes, set(corpus.recordings["speaker"])) == (("0", "1"), set(map(str, range(12))))


def test_metadata_identifiers_and_text_are_never_features(read):
    number = CLEAN.index // 2
    table = CLEAN.rename(columns={"speaker": "Who"}).assign(
        Age=50 + number, fold=number % 3, session=1, updrs=number * 1.5, site=number % 4, note="fine", blank=np.nan
    )
    table = table.assign(
        No=CLEAN.index + 1, Patient=number + 100, visit_id=CLEAN.index**2, pulses=(CLEAN.index - 7) ** 2
    )
    corpus = read(table, columns={"speaker": "who"}, ignore=["UPDRS"], labelled={"site": ["0", "1", "2"]})
    assert corpus.table.names == ["F0", "F1", "F2", "F3", "pulses"]
    reasons = {"updrs": "ignored", "site": "in a filter", "note": "text", "blank": "empty"}
    assert corpus.table.left_out == reasons | dict.fromkeys(["No", "Patient", "visit_id"], "identifiers")
    assert "No" in read(table, columns={"speaker": "who"}, keep=["no"]).table.names


NUMBER = CLEAN.index.to_numpy() // 2
IS_ILL = NUMBER % 2 == 1


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("X", np.arange(24) * 5),
        ("No", np.where(np.arange(24) == 5, np.nan, np.random.default_rng(0).permutation(30)[:24])),
        ("code", NUMBER + 100 * IS_ILL),
        *((header, NUMBER % 5) for header in ("PatientID", "subject#", "Subject_index", "recording_number", "...1")),
    ],
)
def test_identifiers_are_left_out_even_with_gaps(read, header, values):
    table = CLEAN.assign(**{header: values, "centroid": CLEAN["F0"], "Severity index": CLEAN["F2"]})
    assert read(table).table.left_out == {header: "identifiers"}


def test_a_row_under_two_speakers_links_them_even_if_a_filter_leaves_it_out(read):
    table = pd.concat([CLEAN.assign(task="a"), CLEAN[:1].assign(speaker="s05", task="b")])
    corpus = read(table, labelled={"task": ["a"]}, unlabelled=None)
    groups = dict(zip(corpus.recordings["speaker"], corpus.groups, strict=True))
    assert groups["s00"] == groups["s05"]
    assert len(set(groups.values())) == 11


def test_ratings_that_are_equal_by_chance_link_no_speakers(read):
    settings = {"rate": 16_000, "bits": 16, "window": 25, "hop": 0.01}
    ratings = np.random.default_rng(0).integers(0, 2, (24, 3))
    assert len(set(read(CLEAN[["speaker", "label"]].join(pd.DataFrame(ratings)).assign(**settings)).groups)) == 12


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (CLEAN.astype({"F2": object}).replace({CLEAN["F2"][5]: "low"}), {}, "row 7: column 'F2' holds 'low'"),
        (CLEAN.drop(columns="speaker"), {}, r"no 'speaker' column \(it has label, F0.*columns: \{speaker: HEADER"),
        (CLEAN.drop(columns="label"), {}, "no 'label' column"),
        (CLEAN[["speaker", "label"]].assign(file="a.wav"), {}, "no column of numbers.*'path'"),
        (CLEAN.replace({"speaker": {"s01": "S00"}}), {}, "row 4: is speaker 'S00' the same as 's00'"),
        (CLEAN.assign(jitter="0.5%"), {}, "row 2: column 'jitter' holds '0.5%'"),
        (pd.concat([CLEAN, CLEAN[:1].assign(speaker="Mean", label="")]), {}, "row 26: is 'Mean' a summary"),
        (CLEAN, {"ignore": ["F11"]}, "`ignore` names the unknown column 'F11'; did you mean 'f1'"),
        (CLEAN, {"keep": ["label"]}, "`keep` names 'label', which is metadata"),
        (CLEAN, {"sheet": "Data"}, "no workbook"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(read, table, options, message):
    with pytest.raises(InputError, match=message):
        read(table, **options)


def test_a_cell_that_is_merged_down_a_speakers_rows_counts_for_each(tmp_path):
    CLEAN.set_index(["speaker", "label", "F0"]).to_excel(tmp_path / "t.xlsx", merge_cells=True)
    assert load(tmp_path / "t.xlsx").n_scored == len(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("speaker,label,a,b\n1,ill,0.5,2\n2,well,3\n", "row 3: it has fewer cells"),
        ("speaker;label;a\n1;ill;820\n2;well;1.146\n", "row 3: column 'a' holds '1.146', whose mark"),
    ],
)
def test_a_row_that_could_be_read_in_two_ways_is_refused(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "t.csv")


def test_a_list_in_parquet_and_names_of_audio_are_left_out_with_their_reasons(tmp_path):
    CLEAN.assign(embedding=[[1.0, 2.0]] * 24, file="a.wav").to_parquet(tmp_path / "t.parquet")
    left_out = load(tmp_path / "t.parquet").table.left_out
    assert left_out["embedding"] == "text"
    assert "`path` column" in left_out["file"]


def test_two_likely_sheets_must_be_told_apart(tmp_path):
    workbook(tmp_path / "t.xlsx", Before=CLEAN, After=CLEAN[:8])
    with pytest.raises(InputError, match="sheets Before, After; name one"):
        load(tmp_path / "t.xlsx")
    assert load(tmp_path / "t.xlsx", sheet="after").n_scored == 8


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_file_of_another_format_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="cannot be read as"):
        load(saved(CLEAN, tmp_path / name))


def test_bad_rows_are_left_out_on_request_and_the_others_keep_their_items(read):
    table = CLEAN.astype({"F1": object, "speaker": object})
    table.loc[0, "F1"], table.loc[5, "speaker"] = "broken", ""
    corpus = read(table, skip_bad=True)
    assert [own.row for own in corpus.skipped] == [2, 7]
    assert sorted(corpus.recordings["item"].astype(int)) == [row for row in range(len(table)) if row not in (0, 5)]
