import numpy as np
import pytest
import soundfile

import voxtune
from support import commands
from support.audio import decode
from support.in_process import plan_of, run_in_process
from support.studies import assert_same_numbers, copy_corpus, small_study, wanted
from voxtune import InputError
from voxtune.data.audio.sound import Hearing
from voxtune.data.cache import Cache
from voxtune.data.manifest import load_manifest


def noise(seed, rate_hz=16_000):
    return np.random.default_rng(seed).integers(-9000, 9000, rate_hz // 5, dtype=np.int16)


def load(folder, rows, **options):
    """Rows are `path,speaker,label,task`. Files that do not exist yet are written, unless named missing."""
    for seed, row in enumerate(rows):
        path = folder / row.split(",")[0]
        if not path.exists() and "missing" not in path.name:
            soundfile.write(path, noise(seed), 16_000)
    (folder / "manifest.csv").write_text("\n".join(["path,speaker,label,task", *rows]))
    return load_manifest(folder / "manifest.csv", wanted(**options), Hearing(), None, Cache.of_user())


def test_filters_choose_the_scored_rows_and_the_pool_loses_its_labels(tmp_path):
    rows = ["a.wav,1,ill,a", "b.wav,2,well,a", "c.wav,2,well,i", "d.wav,3,ill,u", "e.wav,4,,a"]
    corpus = load(tmp_path, rows, labelled={"task": ["a"]}, unlabelled={"task": ["i"]})
    assert corpus.recordings["item"].tolist() == ["a.wav", "b.wav", "e.wav", "c.wav"]
    assert corpus.n_alike == 3
    assert corpus.recordings["label"].tolist() == ["ill", "well", "", ""]
    assert corpus.n_scored == 2


def test_a_filter_that_matches_nothing_suggests_a_value(tmp_path):
    with pytest.raises(InputError, match="did you mean 'vowel'"):
        load(tmp_path, ["a.wav,1,ill,vowel", "b.wav,2,well,vowel"], labelled={"task": ["vowl"]})


def test_the_same_sound_in_another_container_links_two_speakers(tmp_path):
    for name in ("a.wav", "copy.flac"):
        soundfile.write(tmp_path / name, noise(99), 16_000)
    corpus = load(tmp_path, ["a.wav,1,ill", "b.wav,2,well", "copy.flac,3,", "d.wav,3,well"])
    group = dict(zip(corpus.recordings["item"], corpus.groups, strict=True))
    assert group["a.wav"] == group["copy.flac"] == group["d.wav"] != group["b.wav"]


def test_audio_that_the_study_leaves_out_still_links_speakers_and_may_be_missing(tmp_path):
    for name in ("i.wav", "copy.wav"):
        soundfile.write(tmp_path / name, noise(99), 16_000)
    rows = ["a.wav,1,ill,a", "b.wav,2,ill,a", "c.wav,3,well,a", "i.wav,1,ill,i", "copy.wav,2,ill,i", "missing.wav,3,,i"]
    assert load(tmp_path, rows, labelled={"task": ["a"]}, unlabelled={"task": ["a"]}).groups.tolist() == [0, 0, 1]


def test_all_bad_rows_and_files_are_named_together(tmp_path):
    (tmp_path / "text.wav").write_text("not audio")
    (tmp_path / "empty.wav").touch()
    soundfile.write(tmp_path / "silent.wav", np.zeros(800), 16_000)
    soundfile.write(tmp_path / "nan.wav", np.array([0.1, np.nan]), 16_000, "FLOAT")
    soundfile.write(tmp_path / "cut.wav", noise(0), 16_000)
    (tmp_path / "cut.wav").write_bytes((tmp_path / "cut.wav").read_bytes()[:3000])
    bad = {
        "text.wav,1,well": "text.wav is not audio",
        "empty.wav,1,well": "empty.wav is empty",
        "silent.wav,2,ill": "silent.wav is all silence",
        "nan.wav,2,ill": "nan.wav holds samples that are not numbers",
        "cut.wav,2,ill": "cut.wav is truncated",
        "a.wav,,ill": "the speaker is empty",
        "b.wav,3,NA": "is the label 'NA' a class",
    } | {f"missing{n}.wav,4,ill": f"missing{n}.wav does not exist" for n in range(30)}
    with pytest.raises(InputError) as refusal:
        load(tmp_path, [*bad, "c.wav,5,ill", "d.wav,6,well"])
    for row, cause in enumerate(bad.values(), 2):
        assert f"row {row}: {cause}" in str(refusal.value)
    assert "(36), give --skip-bad" in str(refusal.value)


def test_skipped_files_are_recorded_and_cost_the_others_nothing(manifest, tmp_path):
    copy = copy_corpus(manifest, tmp_path / "copy")
    without = copy_corpus(manifest, tmp_path / "without", lambda table: table[2:])
    (copy.parent / "audio/synthetic-000-0.wav").unlink()
    soundfile.write(copy.parent / "audio/synthetic-000-1.wav", np.zeros(800), 16_000)
    assert "skip_bad" in commands.voxtune("check", copy, "--skip-bad").stdout
    study = small_study(copy)
    study["datasets"]["voices"]["skip_bad"] = True
    assert_same_numbers(
        *(run_in_process(own, tmp_path / str(n)) for n, own in enumerate([study, small_study(without)]))
    )
    results = voxtune.report(tmp_path / "0")
    (finding,) = (finding for finding in results.audits["voices"].findings if finding.kind == "skipped")
    assert [example[:32] for example in finding.examples] == [
        f"row {n + 2}: audio/synthetic-000-{n}.wav" for n in (0, 1)
    ]
    assert results.study["provenance"]["datasets"]["voices"]["skipped_rows"] == 2
    assert "A further 2 could not be used" in results.files.report.read_text()


@pytest.mark.parametrize(
    ("rows", "message"),
    [(["missing.wav,3,rare"], "Every row of the class 'rare' is bad"), (["c.wav,P1,ill"], "the same as 'p1'")],
)
def test_skipping_takes_no_whole_class_and_settles_no_doubt(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, ["a.wav,p1,ill", "b.wav,p2,well", *rows], skip_bad=True)


def test_an_accent_finds_its_file_in_either_unicode_form(tmp_path):
    soundfile.write(tmp_path / "Jose\u0301.wav", noise(5), 16_000)
    soundfile.write(tmp_path / "b.wav", noise(6), 16_000)
    (tmp_path / "m.csv").write_text("path,speaker,label\nJos\u00e9.wav,1,ill\nb.wav,2,well")
    assert voxtune.check(tmp_path / "m.csv").attrs["datasets"]["m"]["recordings"] == 2


@pytest.mark.parametrize(
    ("labelled", "keeps"),
    [
        ({"age": {"min": 30, "max": "60"}}, lambda rows: rows["age"].astype(int).between(30, 60)),
        (
            {"Sex": {"not": "Male"}, "age": {"max": 70}},
            lambda rows: (rows["sex"] == "f") & (rows["age"].astype(int) <= 70),
        ),
    ],
)
def test_filters_exclude_values_and_take_ranges(manifest, tmp_path, labelled, keeps):
    study = small_study(manifest, protocol={"budgets": ["all"]})
    rows = plan_of(study).datasets[0].corpus.scored
    study["datasets"]["voices"]["labelled"] = labelled
    results = run_in_process(study, tmp_path)
    assert set(results.predictions["item"]) == set(rows["item"][keeps(rows)]) < set(rows["item"])
    assert set(voxtune.plan(results.files.study, tmp_path)["status"]) == {"done"}


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ({"sex": {"not": "mm"}}, "excludes sex mm, which no row has"),
        ({"sex": {"min": 1}}, "row 2, column 'sex' holds '[mf]'"),
        ({"age": {"min": 60, "max": 30}}, "`min` is above `max`"),
        ({"age": {"mix": 3}}, "did you mean 'm"),
        ({"age": {}}, "give a value"),
    ],
)
def test_a_filter_that_cannot_be_meant_is_refused(manifest, condition, message):
    with pytest.raises(InputError, match=message):
        voxtune.check({"datasets": {"voices": {"manifest": manifest, "labelled": condition}}})


def test_one_class_is_refused(tmp_path):
    with pytest.raises(InputError, match="only 'ill'"):
        load(tmp_path, ["a.wav,1,ill", "b.wav,2,ill"])


@pytest.mark.parametrize(("labels", "positive"), [("healthy PD", "PD"), ("0 1", "1"), ("a b c", None)])
def test_the_positive_class_is_the_one_not_named_like_a_control(tmp_path, labels, positive):
    corpus = load(tmp_path, [f"{n}.wav,{n},{label}" for n, label in enumerate(labels.split())])
    assert corpus.positive_class(None) == positive


def test_a_recorders_constant_offset_is_removed(tmp_path):
    for name, offset in (("plain.wav", 0), ("offset.wav", 3000)):
        soundfile.write(tmp_path / name, noise(0) + np.int16(offset), 16_000)
    plain, offset = (decode(tmp_path / name).samples for name in ("plain.wav", "offset.wav"))
    np.testing.assert_allclose(offset, plain, atol=1e-6)


def test_ids_that_differ_in_leading_zeros_stay_two_speakers_and_are_named(tmp_path):
    assert len(set(load(tmp_path, ["a.wav,007,ill", "b.wav,7,well", "c.wav,70,well"]).groups)) == 3
    assert voxtune.check(tmp_path / "manifest.csv").query("kind == 'padded_id'")["examples"].tolist() == [["007 and 7"]]
