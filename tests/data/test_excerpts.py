import numpy as np
import pandas as pd
import pytest
import soundfile

import voxtune
from support.audio import vowel, write
from support.in_process import plan_of, run_in_process
from support.studies import copy_corpus, small_study
from voxtune.data.audio.sound import Span
from voxtune.data.manifest import read_manifest


def study_of(folder, *rows, name="m.csv"):
    write(folder / "tape.wav", vowel(seconds=8))
    (folder / name).write_text("\n".join(["path,speaker,label,start,end", *rows]))
    return small_study(folder / name, protocol={"folds": 2, "budgets": ["all"]})


TURNS = [f"tape.wav,{number},{number % 2},{number},{number + 1}" for number in range(6)]


def test_excerpts_give_the_numbers_of_the_files_that_they_were_joined_from(manifest, tmp_path):
    def joined(table):
        parts = [soundfile.read(manifest.parent / item)[0] for item in table["path"]]
        write(tmp_path / "copy/tape.flac", np.concatenate([np.zeros(160_000), *parts]))
        ends = 10 + np.cumsum(list(map(len, parts))) / 16_000
        return table.assign(path="tape.flac", start=[10, *ends[:-1]], end=ends)

    copy = copy_corpus(manifest, tmp_path / "copy", joined)
    cut, whole = (run_in_process(small_study(own), tmp_path / own.parent.name / "out") for own in (copy, manifest))
    pd.testing.assert_frame_equal(*(own.predictions.drop(columns="item") for own in (cut, whole)), check_exact=True)
    ours, theirs = (voxtune.predict(cut.folder / "models/voices/acoustic-svm", own) for own in (copy, manifest))
    assert ours["p_healthy"].equals(theirs["p_healthy"])
    assert ours["item"][0].startswith("tape.flac#10-10.")
    assert set(ours["item"]) == set(cut.predictions["item"])


@pytest.mark.parametrize(
    ("times", "item", "span"),
    [
        ("1,5;62,25", "a.wav#1.5-62.25", Span(1.5, 62.25)),
        ("0:01.5;0:01:02,25", "a.wav#1.5-62.25", Span(1.5, 62.25)),
        (";2", "a.wav#0-2", Span(0, 2)),
        ("2.0;", "a.wav#2-", Span(2)),
        (";", "a.wav", Span()),
    ],
)
def test_times_are_read_as_people_write_them(tmp_path, times, item, span):
    (tmp_path / "m.csv").write_text(f"path;speaker;label;Onset;End\na.wav;1;ill;{times}")
    manifest = read_manifest(tmp_path / "m.csv", {"start": "Onset"})
    assert (manifest.rows["path"][2], manifest.listed[2][1]) == (item, span)


def test_all_bad_excerpts_are_named_together(tmp_path):
    bad = ["tape.wav,7,0,3,2", "tape.wav,7,0,soon,2", "tape.wav,7,0,500,1500", "tape.wav,7,0,-1,", TURNS[0] + ".0"]
    with pytest.raises(voxtune.InputError) as refusal:
        plan_of(study_of(tmp_path, *TURNS, *bad))
    causes = ["from 3 to 2", "holds 'soon'", "lasts 8.000 s", "must be 0 or more", "already in row 2"]
    for row, (line, cause) in enumerate(zip(str(refusal.value).splitlines(), causes, strict=False), 8):
        assert f"row {row}: " in line
        assert cause in line


def test_overlapping_excerpts_link_their_speakers_even_through_a_copy_and_turns_do_not(tmp_path):
    study = study_of(tmp_path, *TURNS, "copy.flac,0,,1.5,1.75")
    write(tmp_path / "copy.flac", soundfile.read(tmp_path / "tape.wav", dtype="int16")[0])
    study["datasets"]["voices"]["unlabelled"] = "none"
    assert plan_of(study).datasets[0].corpus.groups.tolist() == [0, 0, 1, 2, 3, 4]


def test_an_excerpt_of_a_training_file_cannot_be_tested_as_another_corpus(tmp_path):
    study = study_of(tmp_path, *TURNS)
    test = study_of(tmp_path, "tape.wav,x,0,5.5,6.5", "tape.wav,y,1,7,8", name="test.csv")["datasets"]["voices"]
    study["datasets"]["test"] = test | {"train_on": "voices"}
    with pytest.raises(voxtune.InputError, match="speaker x shares audio with voices/5"):
        plan_of(study)
