import json

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import voxtune
from support import commands
from support.in_process import plan_of
from support.studies import copy_corpus, small_study
from support.tables import SHARED, saved, table_study, voices
from voxtune.data.synthetic import write_corpus

TABLE = voices(40, 2, 4)
NUMBER = TABLE.index.to_numpy() // 2
IS_ILL = NUMBER % 2
SVD, SAKAR = SHARED / "svd" / "manifest.csv", SHARED / "uci-sakar-2013" / "train_data.txt"


def found(source):
    findings = voxtune.check(source)
    return {
        (kind, column if isinstance(column, str) else None) for kind, column in findings[["kind", "column"]].to_numpy()
    }


def rewritten(manifest, folder, change, rows=lambda table: table["label"] == "dysphonic"):
    """A copy in which `change` has turned some rows' samples into new ones and their rate."""
    copy = copy_corpus(manifest, folder)
    table = pd.read_csv(copy)
    for item in table["path"][rows(table)]:
        soundfile.write(folder / item, *change(soundfile.read(folder / item)[0]))
    return copy


@pytest.mark.parametrize("seed", range(3))
def test_the_clean_synthetic_corpus_raises_nothing(tmp_path, seed):
    assert found(write_corpus(tmp_path, seed=seed)) == set()


@pytest.mark.skipif(not SVD.exists(), reason="needs the SVD in ../shared/data/svd")
def test_age_is_flagged_on_svd():
    findings = voxtune.check(SVD).set_index("column")
    assert findings["auc"]["age"] == pytest.approx(0.81, abs=0.03)
    assert {"duplicate", "speaker_in_several_classes"} <= set(findings["kind"])
    assert not findings["stops_run"].any()


@pytest.mark.skipif(not SAKAR.exists(), reason="needs the Sakar table in ../shared/data/uci-sakar-2013")
def test_the_updrs_is_flagged_in_sakars_table_and_no_feature_of_the_voice_is(tmp_path):
    table = pd.read_csv(SAKAR, names=["speaker", *(f"f{n}" for n in range(26)), "UPDRS", "label"])
    assert found(saved(table, tmp_path / "table.csv")) == {("label_copy", "UPDRS")}


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("sample_rate", lambda samples: (soxr.resample(samples, 16_000, 22_050), 22_050)),
        ("loudness", lambda samples: (samples / 10, 16_000)),
        ("duration", lambda samples: (samples[:6000], 16_000)),
    ],
)
def test_a_planted_confound_is_flagged_with_its_auc(manifest, tmp_path, column, change):
    (finding,) = voxtune.check(rewritten(manifest, tmp_path / "c", change)).itertuples()
    assert (finding.kind, finding.column, finding.auc, finding.stops_run) == ("confound", column, 1, False)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("age", 30 + NUMBER // 2 + 25 * IS_ILL),
        ("age", np.where(IS_ILL, 50 + NUMBER % 7, np.where(NUMBER % 4, 20, 70) + NUMBER % 9)),
        ("sex", np.where(IS_ILL, "m", np.where(NUMBER % 4, "f", "Female"))),
        ("Site", np.where(IS_ILL, np.where(NUMBER % 4 == 1, "north", "south"), "east")),
    ],
    ids=["older", "middle-aged", "sex", "site"],
)
def test_a_column_that_predicts_the_label_is_flagged(tmp_path, column, values):
    assert found(saved(TABLE.assign(**{column: values}), tmp_path / "t.csv")) == {("confound", column)}


def test_a_column_that_only_names_the_speaker_predicts_nothing(manifest, tmp_path):
    copy = copy_corpus(manifest, tmp_path / "c", lambda table: table.assign(initials=table["speaker"] + "x"))
    findings = voxtune.check(copy)
    assert findings.empty
    assert findings.attrs["datasets"]["c"]["aucs"]["initials"] == 0.5


def test_unrelated_columns_are_rarely_flagged_however_many_rows_a_speaker_has(tmp_path):
    table, alarms = voices(30, 10, 2, distance=1), 0
    for seed in range(40):
        rng, speaker = np.random.default_rng(seed), table.index // 10
        about = {"age": rng.integers(20, 80, 30), "sex": rng.choice([*"mf"], 30), "site": rng.choice([*"abcde"], 30)}
        alarms += len(
            found(saved(table.assign(**{name: own[speaker] for name, own in about.items()}), tmp_path / "t.csv"))
        )
    assert alarms <= 2


@pytest.mark.parametrize(
    "table",
    [
        pytest.param(TABLE.assign(Group=np.where(IS_ILL, 2, 7)), id="recoded"),
        pytest.param(TABLE.assign(Group=np.where(TABLE.index == 4, np.nan, IS_ILL)), id="with an empty cell"),
        pytest.param(TABLE.assign(Group=IS_ILL * NUMBER), id="a score that is 0 for controls"),
        pytest.param(TABLE.assign(Group=np.where(IS_ILL, NUMBER / 2, np.nan)), id="a score that controls lack"),
        pytest.param(TABLE.assign(label=NUMBER % 3, Group=1 * (NUMBER % 3 == 1)), id="one class of three"),
    ],
)
def test_a_copy_of_the_label_stops_a_run_until_it_is_ignored_or_kept(tmp_path, table):
    path = saved(table, tmp_path / "t.csv")
    with pytest.raises(voxtune.InputError, match="'Group' gives the label away"):
        plan_of(table_study(path))
    for key, findings in (("ignore", set()), ("keep", {("label_copy", "Group")})):
        study = table_study(path, dataset={key: ["Group"]})
        assert ("Group" in plan_of(study).datasets[0].corpus.table.names) == (key == "keep")
        assert found(study) == findings


def test_a_clinical_score_that_varies_among_the_controls_is_flagged(tmp_path):
    path = saved(TABLE.assign(VHI=np.where(IS_ILL, 9 + NUMBER, NUMBER % 11) + 0.5), tmp_path / "t.csv")
    assert found(path) == {("giveaway", "VHI")}


@pytest.mark.parametrize(
    ("kind", "change", "stops"),
    [
        ("silent", lambda samples: (samples * 0 + 0.25, 16_000), True),
        ("silent", lambda samples: (samples / 1000, 16_000), False),
        ("clipped", lambda samples: (np.clip(8 * samples, -1, 1), 16_000), False),
        ("clipped", lambda samples: (np.clip(8 * samples, -1, 1) / 4, 16_000), False),
        ("short", lambda samples: (samples[2000:3000], 16_000), False),
        ("low_rate", lambda samples: (samples[::2], 8000), True),
    ],
)
def test_a_faulty_file_is_named(manifest, tmp_path, kind, change, stops):
    (finding,) = voxtune.check(rewritten(manifest, tmp_path / "c", change, lambda table: table.index == 3)).itertuples()
    assert (finding.kind, finding.stops_run) == (kind, stops)
    assert "row 5: audio/synthetic-001-1.wav" in finding.message


def test_a_stray_low_rate_file_stops_the_run_until_it_is_accepted(manifest, tmp_path):
    study = small_study(
        rewritten(manifest, tmp_path / "c", lambda own: (own[::2], 8000), lambda table: table.index == 0)
    )
    with pytest.raises(voxtune.InputError, match=r"sample_rate: 8000.*000-0\.wav \(8000 Hz\)"):
        plan_of(study)
    study["datasets"]["voices"]["sample_rate"] = 8000
    assert plan_of(study).datasets[0].corpus.lowest_rate_hz == 8000


@pytest.mark.parametrize(("row", "words"), [(1, "of one speaker"), (2, "different labels"), (4, "different speakers")])
def test_duplicated_audio_is_named_with_what_it_means(manifest, tmp_path, row, words):
    first = soundfile.read(manifest.parent / "audio/synthetic-000-0.wav")
    (finding,) = voxtune.check(
        rewritten(manifest, tmp_path / "c", lambda _: first, lambda t: t.index == row)
    ).itertuples()
    assert finding.kind == "duplicate"
    assert words in finding.message
    assert f"row 2: audio/synthetic-000-0.wav = row {row + 2}:" in finding.message


@pytest.mark.parametrize(("column", "usual", "other"), [("age", "50", "61"), ("sex", "f", "m")])
def test_two_people_in_one_session_stop_a_run(tmp_path, column, usual, other):
    table = TABLE.assign(**{column: np.where(TABLE.index == 1, other, usual)})
    with pytest.raises(voxtune.InputError, match=f"two people.*speaker s00 .{usual} in row 2, {other} in row 3"):
        plan_of(table_study(saved(table, tmp_path / "t.csv")))
    visits = plan_of(table_study(saved(table.assign(session=TABLE.index), tmp_path / "t.csv"))).audits["voices"]
    assert [finding.column for finding in visits.findings] == ["sex"] * (column == "sex")


def test_two_spellings_and_an_empty_cell_are_one_person(tmp_path):
    table = TABLE.assign(age=["50", "50,0", "", "50"] * 20, sex=["f", "Female", "w", "n/a"] * 20)
    assert found(saved(table, tmp_path / "t.csv")) - {("confound", "age"), ("confound", "sex")} == set()


def test_ages_in_bands_are_audited_as_categories_and_stop_no_study_that_does_not_read_them(tmp_path):
    study = table_study(saved(TABLE.assign(age=np.where(IS_ILL, "60-69", "20-29")), tmp_path / "t.csv"))
    assert found(study) == {("unreadable", "age"), ("confound", "age")}
    assert plan_of(study).cells


def test_the_command_describes_the_corpus_and_prints_json_even_for_what_stops_a_run(manifest, tmp_path):
    said = commands.voxtune("check", manifest).stdout
    for part in (
        "48 recordings from 24 sessions of 24 speakers",
        "'healthy' (12 speakers",
        "16000 Hz (48)",
        "Findings: none",
    ):
        assert part in said
    done = commands.voxtune("check", saved(TABLE.assign(status=IS_ILL), tmp_path / "t.csv"), "--json", status=2)
    (finding,) = json.loads(done.stdout)["findings"]
    assert (finding["kind"], finding["column"], finding["auc"], finding["stops_run"]) == (
        "label_copy",
        "status",
        1,
        True,
    )
    assert finding["message"] in done.stderr
