"""Any manifest, table or study gives what it says, or a clear error."""

import csv
import io
import unicodedata
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import voxtune
from support.audio import tree
from support.docs import example
from support.studies import wanted
from support.tables import voices
from voxtune import InputError
from voxtune.data.manifest import read_manifest
from voxtune.data.table import load_table
from voxtune.study.loading import load_study
from voxtune.study.overrides import configure_methods

many = settings(max_examples=150)
TRAPS = ["007", "7", "NA", "nan", "1e3", "TRUE", "José", "a,b", "a;b", 'a"b', "=1+1", "#", "1,5", "a|b", "2020-01-01"]
WORDS = st.sampled_from(TRAPS) | st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6).map(
    lambda text: unicodedata.normalize("NFC", text)
)
STYLES = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from([*",;\t|", "xlsx"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "mark": st.sampled_from(["", "\ufeff"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "header": st.sampled_from([str, str.upper, str.title, " {} ".format]),
        "title": st.sampled_from([[], [["Voices, 2026; final"], []]]),
        "gap": st.booleans(),
    }
)
PIECES = st.sampled_from(
    [*(mark.encode() for mark in ',;\t|"\n\r\0 .-#:[]{}&*!?'), b"\xff", b"NA", b"1e999", b"s"]
) | st.binary(max_size=3)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), PIECES), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tree(tmp_path_factory.mktemp("properties"), *(f"{number}.wav" for number in range(4)))


def saved(folder, header, rows, style):
    lines = [*style["title"], list(map(style["header"], header))]
    for row in rows:
        lines += [row, *[[""] * len(row)] * style["gap"]]
    if style["delimiter"] == "xlsx":
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        for cell in (cell for line in book.active for cell in line if cell.data_type in "fe"):
            cell.data_type = "s"
        book.save(path := folder / "saved.xlsx")
        return path
    text = io.StringIO()
    csv.writer(
        text, delimiter=style["delimiter"], lineterminator=style["line_end"], quoting=style["quoting"]
    ).writerows(lines)
    (path := folder / "saved.csv").write_bytes((style["mark"] + text.getvalue()).encode())
    return path


def damaged(path, content, edits):
    for share, length, piece in edits:
        place = int(share * len(content))
        content = content[:place] + piece + content[place + length :]
    path.write_bytes(content)
    return path


@many
@given(speakers=st.lists(WORDS, min_size=1, max_size=5), note=WORDS, style=STYLES)
def test_a_manifest_gives_its_cells_however_it_is_saved(folder, speakers, note, style):
    rows = [[speaker, f"a\\{number}.wav", note, "ill"] for number, speaker in enumerate(speakers)]
    read = read_manifest(saved(folder, ["speaker", "path", "my note", "label"], rows, style), {}).rows
    assert read[["speaker", "path", "my note", "label"]].to_numpy().tolist() == [
        [speaker, path.replace("\\", "/"), *rest] for speaker, path, *rest in rows
    ]


@many
@given(
    values=st.lists(
        st.floats(-1e30, 1e30) | st.integers(-9999, 9999).map(lambda n: n / 1000) | st.just(np.nan),
        min_size=4,
        max_size=4,
    ),
    has_commas=st.booleans(),
    style=STYLES,
)
def test_a_table_gives_its_numbers_however_it_is_saved(folder, values, has_commas, style):
    expected = np.column_stack([values, [0.5, 1.25, -3.5, 2e-7]])
    texts = [
        ["" if np.isnan(x) else repr(x).replace(".", ",."[not has_commas]) for x in row] for row in expected.tolist()
    ]
    rows = [[f"s{number}", "ab"[number % 2], *own] for number, own in enumerate(texts)]
    corpus = load_table(saved(folder, ["speaker", "label", "x", "y"], rows, style), wanted(), keep=["x"])
    np.testing.assert_array_equal(corpus.table.values, expected)


@many
@given(edits=EDITS)
def test_a_damaged_manifest_is_read_or_refused_and_loses_no_row_in_silence(folder, edits):
    rows = "".join(f"{n}.wav,s{n},{'ab'[n % 2]},f,4{n},0,0.25\n" for n in range(4))
    path = damaged(folder / "m.csv", f"path,speaker,label,sex,age,start,end\n{rows}".encode(), edits)
    with suppress(InputError):
        voxtune.check({"datasets": {"m": {"manifest": path}}})
        intact = set(path.read_bytes().splitlines()) & set(rows.encode().splitlines())
        assert {line[:5].decode() for line in intact} <= set(read_manifest(path, {}).rows["path"].str[:5])


@many
@given(suffix=st.sampled_from(["csv", "xlsx", "parquet"]), edits=EDITS)
def test_a_damaged_table_is_read_as_finite_numbers_or_refused(folder, suffix, edits):
    writers = {"csv": pd.DataFrame.to_csv, "xlsx": pd.DataFrame.to_excel, "parquet": pd.DataFrame.to_parquet}
    writers[suffix](voices(6, 1, 2), path := folder / f"t.{suffix}", index=False)
    with suppress(InputError):
        voxtune.check(damaged(path, path.read_bytes(), edits))
        assert not np.isinf(load_table(path, wanted()).table.values).any()


def assert_survives_saving(path):
    """The study that a run saves is the one that it read."""
    with suppress(InputError):
        study = load_study(path)
        path.write_text(yaml.safe_dump(study.model_dump(mode="json", exclude_unset=True)))
        try:
            assert load_study(path) == study
        except InputError as error:
            pytest.fail(str(error))
        configure_methods(study)


@many
@given(edits=EDITS)
def test_a_damaged_study_is_read_or_refused(folder, edits):
    assert_survives_saving(damaged(folder / "study.yaml", example("study.md", "yaml").encode(), edits))


KEYS = [
    *(
        f"datasets.d.{key}"
        for key in ("manifest", "labelled", "labelled.age", "unlabelled", "columns", "channel", "label_map")
    ),
    *(f"protocol.{key}" for key in ("folds", "budgets", "holdout", "seed")),
    *("name", "datasets", "methods", "search.trials", "report.targets", "tracking"),
]
SCALARS = WORDS | st.sampled_from(
    ["", "none", "all", "not", "min", "~x", "\0", "s3://", "method", "knn", "params", "features", "input", "weights"]
)
VALUES = st.recursive(
    SCALARS | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(SCALARS, inner, max_size=3),
    max_leaves=6,
)


@many
@given(key=st.sampled_from(KEYS), value=VALUES)
def test_any_value_in_a_study_is_read_or_refused(folder, key, value):
    section = study = {"datasets": {"d": {"manifest": "m.csv"}}}
    *outer, last = key.split(".")
    for name in outer:
        section = section.setdefault(name, {})
    section[last] = value
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    assert_survives_saving(folder / "study.yaml")
    with suppress(InputError):
        load_study(study)


@given(text=WORDS)
def test_a_studys_text_is_never_converted(folder, text):
    plain = text if text.isalnum() and text.casefold() != "null" else yaml.safe_dump(text, default_style='"').strip()
    (folder / "study.yaml").write_text(
        f"datasets: {{d: {{manifest: m.csv, positive: {plain}, labelled: {{x: {plain}}}}}}}"
    )
    dataset = load_study(folder / "study.yaml").datasets["d"]
    assert (dataset.positive, dataset.labelled["x"].among) == (text, (text,))
