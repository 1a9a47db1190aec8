"""`voxtune import folder`."""

import openpyxl
import pandas as pd
import pytest

import voxtune
from support import commands
from support.audio import tree
from voxtune import InputError

CLINIC = ["well/1_a.wav", "well/1_i.flac", "well/2_a.WAV", "ill/3_a.wav", "ill/4_a.nsp"]
NUMBERED_ALIKE = ["well/1_a.wav", "well/2_a.wav", "ill/1_a.wav", "ill/3_a.wav"]
BY_NAME = "{speaker}_{task}"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Imports these files, and gives each one's `columns`, with spaces between them."""
    monkeypatch.chdir(tmp_path)

    def imported(names, show="speaker label", **options):
        rows = voxtune.import_corpus("folder", tree(tmp_path / "clinic", *names), "out", **options)
        (tmp_path / "out/manifest.csv").unlink()
        cells = rows.set_index(rows["path"].str.removeprefix("../clinic/"))[show.split()]
        return [" ".join(cells.loc[name]).strip() if name in cells.index else None for name in names]

    return imported


def workbook(name, **sheets):
    with pd.ExcelWriter(name) as writer:
        for sheet, columns in sheets.items():
            pd.DataFrame(columns).to_excel(writer, sheet_name=sheet, index=False, startrow=1)
    return name


def table(name, text):
    with open(name, "w") as file:  # noqa: PTH123
        file.write(text)
    return name


@pytest.mark.parametrize("pattern", ["{label}/{speaker}_{task}", BY_NAME, "**/{label}/{speaker:[0-9]+}_{task}.*"])
def test_a_pattern_reads_the_columns(run, pattern):
    expected = ["1 well a", "1 well i", "2 well a", "3 ill a", "4 ill a"]
    assert run(CLINIC, "speaker label task", pattern=pattern) == expected


def test_speakers_are_never_invented(run):
    with pytest.raises(InputError, match=r"nothing says who speaks.*--speaker-per-file"):
        run(CLINIC)
    assert run(CLINIC, speaker_per_file=True)[:2] == ["1_a well", "1_i well"]


def test_a_name_that_splits_in_two_ways_is_refused_until_the_pattern_settles_it(run):
    names = ["well/1_a_low.wav", "ill/2_phrase.wav"]
    with pytest.raises(InputError, match="its speaker could be '1' or '1_a'"):
        run(names, pattern=BY_NAME, skip_unmatched=True)
    assert run(names, "speaker task", pattern="{speaker:[^_]+}_{task}") == ["1 a_low", "2 phrase"]


def test_an_id_in_two_class_folders_waits_for_the_users_word(run):
    for options in ({}, {"label_map": {"well": "ill"}}):
        with pytest.raises(InputError, match=r"'1' \(ill, well\).*--same-id"):
            run(NUMBERED_ALIKE, pattern=BY_NAME, **options)
    assert run(NUMBERED_ALIKE, "speaker", pattern=BY_NAME, same_id="one") == ["1", "2", "1", "3"]
    assert run(NUMBERED_ALIKE, "speaker", pattern=BY_NAME, same_id="two") == ["well-1", "2", "ill-1", "3"]


def test_folders_that_become_one_class_keep_a_patient_whole(run):
    names = ["well/1_a.wav", "on/1_a.wav", "off/1_a.wav"]
    rows = run(names, "speaker", pattern=BY_NAME, same_id="two", label_map={"on": "ill", "off": "ill"})
    assert rows == ["well-1", "ill-1", "ill-1"]


def test_a_speakers_folder_is_no_class(run):
    names, pattern = ["0/a.wav", "1/a.wav", "2/a.wav"], "{speaker}/{task}"
    with pytest.raises(InputError, match="gives a label"):
        run(names, pattern=pattern)
    assert run(names, pattern=pattern, metadata=table("m.csv", "speaker,label\n0,1\n1,0\n2,1")) == ["0 1", "1 0", "2 1"]


def test_every_sheet_is_joined_whatever_its_title_its_header_rows_and_its_zeros(run):
    book = openpyxl.Workbook()
    for row in [
        ["ID"],
        ["ID", "Person", None, "Label"],
        [None, "Age", "Sex"],
        ["001", 50, "f", "ill"],
        ["002", 40, "m", "well"],
    ]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    more = book.create_sheet("More")
    for row in [["ID", "Site"], [1, "north"], [2, "south"], [3, "south"]]:
        more.append(row)
    book.save("m.xlsx")
    options = {"pattern": BY_NAME, "metadata": "m.xlsx", "key": "ID"}
    assert run(["001_a.wav", "2_a.wav"], "label age sex site", **options) == ["ill 50 f north", "well 40 m south"]
    with pytest.raises(InputError, match=r"3_a\.wav: its metadata is on no sheet with a label column"):
        run(["3_a.wav"], **options)


def test_unlabelled_files_are_never_parted_from_a_speaker_of_their_id(run):
    options = {"pattern": BY_NAME, "same_id": "two", "label_map": {"more": ""}}
    assert run([*NUMBERED_ALIKE, "more/3_i.wav"], **options)[3:] == ["3 ill", "3"]
    with pytest.raises(InputError, match="whose are those"):
        run([*NUMBERED_ALIKE, "more/1_i.wav"], **options)


def test_files_that_miss_the_pattern_or_the_metadata_stop_it_until_they_are_left_out(run, tmp_path):
    with pytest.raises(InputError, match=r"ill/4_a.nsp: it does not fit.*\nwell/1_i.flac.*\nThat is 2 of the 5"):
        run(CLINIC, pattern="{label}/{speaker}_{task}.wav")
    options = {"pattern": BY_NAME, "metadata": table("m.csv", "speaker,age\n1,30\n2.0,40\n3,50\n8,60")}
    with pytest.raises(InputError, match=r"ill/4_a.nsp: the metadata has no row for it"):
        run(CLINIC, **options)
    assert run(CLINIC, "age", **options, skip_unmatched=True) == ["30", "30", "40", "50", None]
    assert (tmp_path / "out/left-out.csv").read_text() == "file,reason\nill/4_a.nsp,the metadata has no row for it\n"


def test_bad_audio_stops_it_until_it_is_left_out(run, tmp_path):
    (tree(tmp_path / "clinic", *CLINIC) / "ill/5_a.m4a").write_bytes(b"ftypM4A " * 9)
    with pytest.raises(InputError, match=r"ill/5_a.m4a is not audio.*\n.*--skip-bad"):
        run(CLINIC, pattern=BY_NAME)
    assert len(run(CLINIC, pattern=BY_NAME, skip_bad=True)) == 5
    with pytest.raises(InputError, match="Every file of the class 'ill' is bad"):
        run([], pattern="**/{label}/{speaker:[125]}_{task}", skip_bad=True, skip_unmatched=True)


def test_a_coded_label_comes_from_a_workbook_of_many_sheets(run):
    book = workbook(
        "m.xlsx",
        Notes={"text": ["nothing"]},
        Status={"ID": [7, 12], "PD?": [0, 1], "Start": ["2020-01-01", "2021-01-01"]},
        People={"id": [12, 7], "Gender": ["f", "m"]},
    )
    options = {"metadata": book, "key": "ID", "columns": {"label": "PD?"}, "label_map": {0: "healthy", 1: "parkinson"}}
    options["same_id"] = "one"
    rows = run(["a/007_a.wav", "i/007_i.wav", "a/12_a.wav"], "speaker label sex", pattern=BY_NAME, **options)
    assert rows == ["007 healthy m", "007 healthy m", "12 parkinson f"]
    with pytest.raises(InputError, match="no row for it"):  # then 7 is another speaker
        run(["a/7_a.wav"], pattern=BY_NAME, **options)


@pytest.mark.parametrize("form", ["files", "named files", "sheets", "named sheets", "labels"])
def test_metadata_per_class_tells_two_people_of_one_id_apart(run, form):
    well, ill = {"speaker": [1, 2], "age": [21, 22]}, {"speaker": [1, 3], "age": [61, 63]}
    both = pd.concat([pd.DataFrame(well).assign(label="Well"), pd.DataFrame(ill).assign(label="ill")])
    options = {
        "files": {"metadata": [workbook("well.xlsx", S=well), workbook("Ill.xlsx", S=ill)]},
        "named files": {"metadata": [f"well={workbook('a.xlsx', S=well)}", f"ill={workbook('b.xlsx', S=ill)}"]},
        "sheets": {"metadata": workbook("c.xlsx", Well=well, Ill=ill)},
        "named sheets": {"metadata": workbook("d.xlsx", HC=well, PD=ill), "sheets": ["well=HC", "ill=PD"]},
        "labels": {"metadata": workbook("e.xlsx", S=both)},
    }[form]
    rows = run(NUMBERED_ALIKE, "speaker age", pattern=BY_NAME, same_id="two", **options)
    assert rows == ["well-1 21", "2 22", "ill-1 61", "3 63"]


@pytest.mark.parametrize("keys", [("x1", "x2"), ("x1.wav", "X2.WAV"), ("day\\x1.wav", "day/x2")])
def test_metadata_by_file_may_give_the_speaker_and_the_label(run, keys):
    metadata = table("m.csv", "File;Patient;Label\n{};Ana;ill\n{};Bo;\n".format(*keys))
    rows = run(["day/x1.wav", "day/x2.wav"], metadata=metadata, key="File", columns={"speaker": "Patient"})
    assert rows == ["Ana ill", "Bo"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "speaker,age\n1,30\n1,31\n2,1\n3,1",
            {"same_id": "one"},
            "its age is '30' by m.csv row 2, and '31' by m.csv row 3",
        ),
        ("speaker,age\n1,30\n2,1\n3,1", {"same_id": "two"}, "row 2 fits files in 'ill', 'well'"),
        ("speaker,label\n1,well\n2,well\n3,ill", {}, r"ill/1_a.wav: .*\(m.csv row 2 is of another class\)"),
        ("speaker,label\n1,0\n2,0\n3,1", {"pattern": "{label}/{speaker}_a"}, "'ill' by its path, and '0' by m.csv"),
        ("speaker,label\n1,x\n2,y\n3,x", {}, "row 2 fits files in 'ill', 'well'"),
        ("speaker,label\n1,-\n2,y\n3,x", {"same_id": "one"}, "is the label '-' a class"),
        ("id,age\n1,30", {}, "no 'speaker' column.*--key"),
        ("speaker,dx\n1,0", {"columns": {"label": "diagnosis"}}, "no column 'diagnosis'"),
        ("speaker\n1\n2\n3", {"label_map": {"wel": "x"}}, "did you mean 'well'"),
    ],
)
def test_metadata_that_contradicts_or_lacks_something_is_refused_with_the_cause(run, text, options, message):
    with pytest.raises(InputError, match=message):
        run(NUMBERED_ALIKE, **{"pattern": BY_NAME, "metadata": table("m.csv", text), **options})


def test_linked_folders_are_followed_and_hidden_files_are_not(run, tmp_path):
    tree(tmp_path, "elsewhere/9_a.wav", "clinic/well/._1_a.wav", "clinic/__MACOSX/well/1_a.wav")
    (tmp_path / "clinic/ill").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "clinic/well/up").symlink_to(tmp_path / "clinic")
    rows = voxtune.import_corpus("folder", tree(tmp_path / "clinic", "well/1_a.wav"), "out", pattern=BY_NAME)
    assert rows["path"].tolist() == ["../elsewhere/9_a.wav", "../clinic/well/1_a.wav"]


def test_the_command_writes_a_study_that_runs_and_keeps_odd_names_as_text(tmp_path):
    labels = ["=cmd()", 'no: {"x"} #']
    source = tree(tmp_path / "my: clinic", *(f"{label}/{n}{label[0]}.wav" for label in labels for n in range(3)))
    said = commands.voxtune("import", "folder", source, "--out", source, "--speaker-per-file").stderr
    assert "6 recordings of 6 speakers" in said
    assert not pd.read_csv(source / "manifest.csv").stack().str.startswith("=").any()
    cells = voxtune.plan(source / "study.yaml", methods=["acoustic-svm"])
    assert set(cells.query("not final_model")["fold"]) == {0, 1, 2}
