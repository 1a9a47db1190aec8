"""The importers of public audio, on made-up trees in the published layouts, and on the files that are at hand."""

import pandas as pd
import pytest

import voxtune
from support import commands
from support.audio import tree
from support.in_process import plan_of
from support.tables import SHARED
from voxtune.study.loading import load_study

SUMMARY = "AufnahmeID,AufnahmeTyp,AufnahmeDatum,Diagnose,SprecherID,Geburtsdatum,Geschlecht,Pathologien"
SESSIONS = {
    1: "1,n,1997-11-20,,101,1977-11-21,w,",
    2: "2,n,1997-11-20,,102,1977-11-20,m,",
    3: '3,p,2000-01-12,"a, b",103,1940-07-01,m,Dysphonie',
    4: "4,p,2001-01-12,,103,1940-07-01,m,Dysphonie",
    5: "5,p,2000-01-12,,105,,w,Laryngitis",
}
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the recordings are not distributed with voxtune")


def imported(kind, source, out):
    """The manifest, and the reason for each file that is left out."""
    rows = voxtune.import_corpus(kind, source, out)
    return rows, dict(pd.read_csv(out / "left-out.csv").to_numpy())


def starter(out):
    return plan_of(load_study(out / "study.yaml", methods=["acoustic-svm"]).model_dump()).datasets[0]


def summary(path, *sessions):
    path.write_text("\n".join([SUMMARY, *(SESSIONS[session] for session in sessions), "9,n,,,109,,m,"]))


def test_svd_in_full_takes_the_speaker_from_the_summary_and_says_what_it_leaves_out(tmp_path, capsys):
    names = [f"data/{n}/{part}" for n in SESSIONS for part in (f"vowels/{n}-a_n.nsp", f"sentences/{n}-phrase.nsp")]
    odd = [f"data/1/vowels/1-{name}" for name in ("a_n-egg.egg", "iau.nsp", "u_h.nsp")] + ["data/7/vowels/7-a_n.nsp"]
    source = tree(tmp_path / "svd", *names, *odd)
    (source / odd[2]).write_bytes((source / odd[2]).read_bytes()[:999])
    summary(source / "summary.csv", *SESSIONS)
    rows, left_out = imported("svd", source, tmp_path / "out")
    assert rows.query("task == 'a_n'")[["speaker", "session", "label", "sex", "age"]].to_numpy().tolist() == [
        ["101", "1", "healthy", "f", "19"],
        ["102", "2", "healthy", "m", "20"],
        ["103", "3", "pathological", "m", "59"],
        ["103", "4", "pathological", "m", "60"],
        ["105", "5", "pathological", "f", ""],
    ]
    for name, reason in zip(odd, ["electroglottogram", "were cut", "truncated", "speaker is unknown"], strict=True):
        assert reason in left_out.pop(name)
    assert not left_out
    assert "Listed sessions without audio here: 1." in capsys.readouterr().err
    dataset = starter(tmp_path / "out")
    assert (set(dataset.corpus.recordings["task"]), dataset.positive) == ({"phrase"}, "pathological")


def test_svd_by_pathology_takes_a_session_once_and_older_exports_too(tmp_path):
    archives = {"healthy": [1, 2], "Dysphonie": [3, 5], "Laryngitis": [5]}
    names = [f"{archive}/{n}/vowels/{n}-a_n.wav" for archive, own in archives.items() for n in own]
    source = tree(tmp_path / "svd", *names, "healthy/1/vowels/1-a_n-egg.wav")
    for archive, own in archives.items():
        summary(source / archive / "overview.csv", *own)
    rows, left_out = imported("svd", source, tmp_path / "out")
    assert (sorted(rows["session"]), sorted(left_out)) == (list("1235"), [names[-1], "healthy/1/vowels/1-a_n-egg.wav"])
    (source / names[-2]).write_bytes(b"")
    assert imported("svd", source, tmp_path / "mended")[0]["path"].str.endswith(names[-1]).any()
    (source / "summary.csv").write_text(f"{SUMMARY}\n{SESSIONS[1].replace('101', '102')}")
    with pytest.raises(voxtune.InputError, match="session 1 another speaker"):
        imported("svd", source, tmp_path / "other")


@pytest.mark.parametrize(
    "dates", ["24.06.2000,,1,25.06.1950", "6/24/2000,,1,6/25/1950", "36701,,1,1950-06-25 00:00:00"]
)
def test_svds_dates_are_read_as_a_spreadsheet_saves_them(tmp_path, dates):
    (tree(tmp_path, "1-a_n.nsp") / "summary.csv").write_text(f"{SUMMARY}\n1,n,{dates},w,")
    assert imported("svd", tmp_path, tmp_path / "out")[0]["age"].tolist() == ["49"]
    for wrong, cause in [
        ("06/07/2000,,1,06/25/1950", "day or the month first"),
        ("soon,,1,", "cannot be read as a date"),
    ]:
        (tmp_path / "summary.csv").write_text(f"{SUMMARY}\n1,n,{wrong},w,")
        with pytest.raises(voxtune.InputError, match=cause):
            imported("svd", tmp_path, tmp_path / "out")


def test_svd_without_its_summary_is_refused_since_a_session_is_no_speaker(tmp_path):
    with pytest.raises(voxtune.InputError, match=r"no summary\.csv"):
        imported("svd", tree(tmp_path, "1/1-a_n.nsp"), tmp_path / "out")


def test_pc_gita_keeps_patients_and_controls_of_one_number_apart(tmp_path):
    codes = {
        f"AVPEPUDEA{mark}000{n}": folders
        for n in (1, 2)
        for mark, folders in (("C", ("Control", "hc")), ("", ("Patologicas", "PD")))
    }
    names = [
        name
        for code, (long, short) in codes.items()
        for name in (
            f"Vowels/{long}/A/{code}a1.wav",
            f"Vowels/{long}/I/{code}i3.wav",
            f"DDK analysis/pataka/sin normalizar/{short}/{code}_pataka.wav",
        )
    ]
    skipped = [
        "DDK analysis/pataka/Con normalizar/PD/AVPEPUDEA0001_pataka.wav",
        "Vowels/Control/A/AVPEPUDEA0002a2.wav",
        "Words/las que sobraron/AVPEPUDEA0001_gato.wav",
    ]
    source = tree(tmp_path / "PC-GITA", *names, *skipped)
    people = {
        "RECODING ORIGINAL NAME": [*codes],
        "UPDRS": [None, 28, None, 19],
        "SEX": [*"MFFM"],
        "AGE": [60, 61, 62, 63],
    }
    with pd.ExcelWriter(source / "Copia de PCGITA_metadata.xlsx") as writer:
        for sheet in ("PD", "PD+HC"):
            pd.DataFrame(people).to_excel(writer, sheet_name=sheet, index=False)
    rows, left_out = imported("pc-gita", source, tmp_path / "out")
    assert (list(left_out), set(rows["task"])) == (skipped, {"vowels/a", "vowels/i", "ddk analysis/pataka"})
    assert rows.drop_duplicates("speaker").set_index("speaker")[["label", "sex", "age", "updrs"]].T.to_dict("list") == {
        "AVPEPUDEAC0001": ["healthy", "M", "60", ""],
        "AVPEPUDEA0001": ["parkinson", "F", "61", "28"],
        "AVPEPUDEAC0002": ["healthy", "F", "62", ""],
        "AVPEPUDEA0002": ["parkinson", "M", "63", "19"],
    }
    assert starter(tmp_path / "out").corpus.n_scored == 4
    assert set(imported("pc-gita", source / "Vowels", tmp_path / "vowels")[0]["task"]) == {"vowels/a", "vowels/i"}


def test_voiced_prefers_the_info_file_and_leaves_out_a_record_whose_class_is_in_doubt(tmp_path):
    records = [
        ("healthy", None),
        ("hyperkineti dysphonia", "Hyperkinetic dysphonia (Polyps)"),
        ("healthy", "reflux laryngitis"),
    ]
    for number, (in_header, in_info) in enumerate(records):
        with (tree(tmp_path, name := f"voice00{number}.hea") / name).open("a") as header:
            header.write(f"#<age>: 32  <sex>: M <diagnoses>: {in_header} <medications>: none\n")
        if in_info:
            (tmp_path / f"voice00{number}-info.txt").write_text(f"Age:\t33\r\nGender:\tf\r\nDiagnosis:\t {in_info}\r\n")
    rows, left_out = imported("voiced", tmp_path, tmp_path / "out")
    assert rows.to_numpy().tolist() == [
        ["../voice000.hea", "voice000", "healthy", "a", "m", "32", "healthy"],
        ["../voice001.hea", "voice001", "pathological", "a", "f", "33", "hyperkinetic dysphonia"],
    ]
    assert "disagree" in left_out["voice002.hea"]


@needs_shared
def test_the_published_svd_session_imports_as_the_subset_lists_it(tmp_path):
    rows, left_out = imported("svd", SHARED / "svd-native", tmp_path)
    listed = pd.read_csv(SHARED / "svd/manifest.csv", dtype=str).query("session == '1580' and task == 'a_n'")
    assert rows.query("task == 'a_n'")[listed.columns[1:]].to_numpy().tolist() == listed.iloc[:, 1:].to_numpy().tolist()
    assert (len(rows), list(left_out)) == (12, ["data/1580/vowels/1580-a_n-egg.egg"])


@pytest.mark.slow
@needs_shared
def test_two_commands_lead_from_the_published_voiced_to_a_curve(tmp_path):
    said = commands.voxtune("import", "voiced", SHARED / "voiced", "--out", tmp_path).stderr
    assert "Recordings: 29 'healthy', 33 'pathological'" in said
    assert "voice006, voice143" in said
    commands.voxtune("run", tmp_path / "study.yaml", "--method", "acoustic-svm", cwd=tmp_path)
    curve = voxtune.load(tmp_path / "runs/voiced").curves.query("metric == 'uar' and level == 'recording'")
    assert curve["budget"].tolist() == ["10", "20", "40", "all"]
    assert curve["value"].between(0.4, 0.85).all()
