import pandas as pd
import pytest

from voxtune import InputError
from voxtune.data.manifest import read_manifest
from voxtune.errors import refuse

CLEAN = "path,speaker,label\naudio/a.wav,007,healthy\naudio/b.wav,7,healthy\naudio/c.wav,NA,ill\naudio/d.wav,José,\n"


def read(tmp_path, text, columns=None, encoding="utf-8"):
    (tmp_path / "manifest.csv").write_bytes(text.encode(encoding))
    manifest = read_manifest(tmp_path / "manifest.csv", columns or {})
    refuse([f"row {row}: {problem}" for row, problem in manifest.faults + manifest.doubts])
    return manifest.rows


def test_cells_stay_text(tmp_path):
    table = read(tmp_path, CLEAN)
    assert table["speaker"].tolist() == ["007", "7", "NA", "José"]
    assert table["label"].tolist() == ["healthy", "healthy", "ill", ""]
    assert table.index.tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("\ufeff" + CLEAN, id="byte-order mark"),
        pytest.param(CLEAN.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(CLEAN.replace(",", ";"), id="semicolons"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param(CLEAN.replace(",", " , "), id="spaces"),
        pytest.param(CLEAN.replace("path,speaker,label", "Path,SPEAKER,Label"), id="header case"),
        pytest.param("Voice study, 2026\n\n" + CLEAN, id="title"),
        pytest.param(CLEAN.replace("\n", "\n,,\n\n"), id="empty rows"),
        pytest.param(CLEAN.replace("\n", ",,\n"), id="empty columns"),
        pytest.param(CLEAN.replace("/", "\\"), id="Windows paths"),
        pytest.param(CLEAN.replace("é", "e\u0301"), id="decomposed accent"),
        pytest.param(CLEAN.replace("NA,", "NA\u200b,"), id="invisible space"),
        pytest.param("Path\n" + CLEAN, id="title like a header"),
        pytest.param(CLEAN.replace("007,healthy", "007,Healthy"), id="label case"),
    ],
)
def test_a_manifest_as_people_save_it_reads_like_the_clean_one(tmp_path, text):
    pd.testing.assert_frame_equal(*(read(tmp_path, t).reset_index(drop=True) for t in (text, CLEAN)))


def test_other_headers_can_be_named(tmp_path):
    table = read(tmp_path, "File,ID,Status\na.wav,1,ill\n", {"path": "File", "speaker": "ID", "label": "Status"})
    assert table[["path", "speaker", "label"]].to_numpy().tolist() == [["a.wav", "1", "ill"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\na.wav,ill\n", "no 'speaker' column"),
        ("file,speaker,label\na.wav,1,ill\n", "no 'path' column"),
        ("path,speaker,label\n", "no recordings"),
        ("path,speaker,label,Label\na.wav,1,ill,ill\n", "two columns named 'label'"),
        ("path,speaker,label\na.wav,,ill\n", "row 2: the speaker is empty"),
        ("path,speaker,label\na.wav,1,ill\na.wav,2,ill\n", "row 3: a.wav is already in row 2"),
        ("path,speaker,label\na.wav,p1,ill\nb.wav,P1,ill\n", "row 3: is speaker 'P1' the same as 'p1'"),
        ("path,speaker,label\na.wav,12,ill\nb.wav,12.0,ill\n", "row 3: is speaker '12.0' the same as '12'"),
        ("path,speaker,label\na.wav,1,ill\nb.wav,2,ill.\n", "row 3: is label 'ill.' the same as 'ill'"),
        ("path,speaker,label\na.wav,1,N/A\n", "row 2: is the label 'N/A' a class"),
        ("path,speaker,label\na,b.wav,1,ill\n", "row 2: more cells than the header"),
        ("path,speaker,label\nC:\\data\\a.wav,1,ill\n", "row 2: C:/data/a.wav is not on this machine"),
    ],
)
def test_an_ambiguous_manifest_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_another_encoding_is_refused_with_the_fix(tmp_path):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read(tmp_path, CLEAN, encoding="cp1252")
