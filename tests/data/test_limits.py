"""Input past a limit is refused before the work that it would cost."""

import struct
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

import voxtune
from support.audio import decode, vowel, write
from support.studies import small_study
from voxtune import InputError, limits
from voxtune.study.loading import load_study

ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
MERGES = "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(8))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("#" * (limits.STUDY_BYTES + 1), "larger than 2 MiB", id="size"),
        pytest.param("a: " + "[" * 5000, "20 levels of nesting", id="nesting"),
        pytest.param("a: &a [*a]", "20 levels of nesting", id="cycle"),
        pytest.param("a0: &a0 x\n" + ALIASES, "100,000 values", id="aliases"),
        pytest.param("a0: &a0 {x: y}\n" + MERGES, "100,000 values", id="merges"),
    ],
)
def test_a_study_file(tmp_path, text, message):
    (tmp_path / "study.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_study(tmp_path / "study.yaml")


def test_the_cells_of_a_plan(manifest):
    study = small_study(manifest, protocol={"folds": "loso", "repeats": 1000, "permutations": 1000})
    with pytest.raises(InputError, match=r"more than 500,000 cells.*asks for 24,048,000"):
        voxtune.plan(study)


@pytest.mark.parametrize(
    ("columns", "rows", "message"),
    [(3, 2_000_001, "2,000,000 rows"), (20_001, 1, "20,000 columns"), (10_000, 10_001, "100,000,000 cells")],
)
def test_a_sheet_in_any_format(tmp_path, columns, rows, message):
    headers = ["speaker", "label", *map(str, range(columns - 2))]
    (tmp_path / "t.csv").write_text(",".join(headers) + "\n1" * rows)
    parquet.write_table(pa.table([pa.nulls(rows)] * columns, headers), tmp_path / "t.parquet")
    for name in ("t.csv", "t.parquet"):
        with pytest.raises(InputError, match=f"more than {message}"):
            voxtune.check(tmp_path / name)


def test_a_workbook_with_a_far_cell_or_that_unpacks_to_too_much(tmp_path, monkeypatch):
    for others in ({}, {"A1": "speaker"}):
        book = openpyxl.Workbook()
        for place, value in {"XFD1048576": 1, **others}.items():
            book.active[place] = value
        book.save(tmp_path / "t.xlsx")
        with pytest.raises(InputError, match="limit"):
            voxtune.check(tmp_path / "t.xlsx")
    with zipfile.ZipFile(tmp_path / "t.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2**21))
    monkeypatch.setattr(limits, "SHEET_BYTES", 2**20)
    with pytest.raises(InputError, match="once it is unpacked"):
        voxtune.check(tmp_path / "t.xlsx")


def test_a_recordings_length_and_rate(tmp_path):
    with pytest.raises(InputError, match="sampled at 500 Hz"):
        decode(write(tmp_path / "a.wav", vowel(), 500))
    header, size = write(tmp_path / "a.wav", vowel()).read_bytes()[:40], 2 * 16_000 * 3600 * 5
    with (tmp_path / "a.wav").open("wb") as file:
        file.write(header[:4] + struct.pack("<I", size + 36) + header[8:] + struct.pack("<I", size))
        file.truncate(size + 44)
    with pytest.raises(InputError, match="longer than 4 hours"):
        decode(tmp_path / "a.wav")
