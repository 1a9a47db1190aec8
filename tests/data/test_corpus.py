import numpy as np
import pytest
import soundfile

from voxtune import InputError
from voxtune.data.audio import decode
from voxtune.data.cache import Cache
from voxtune.data.manifest import load_manifest


def noise(seed, rate_hz=16_000):
    return np.random.default_rng(seed).integers(-9000, 9000, rate_hz // 5, dtype=np.int16)


def load(folder, rows, labelled=None, unlabelled=None, sample_rate_hz=None):
    """Rows are `path,speaker,label,task`. Files that do not exist yet are written, unless named missing."""
    for seed, row in enumerate(rows):
        path = folder / row.split(",")[0]
        if not path.exists() and "missing" not in path.name:
            soundfile.write(path, noise(seed), 16_000)
    (folder / "manifest.csv").write_text("\n".join(["path,speaker,label,task", *rows]))
    filters = {"labelled": labelled or {}, "unlabelled": unlabelled or {}}
    return load_manifest(
        folder / "manifest.csv", columns={}, **filters, sample_rate_hz=sample_rate_hz, cache=Cache.of_user()
    )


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


def test_all_bad_files_are_named_together(tmp_path):
    (tmp_path / "text.wav").write_text("not audio")
    soundfile.write(tmp_path / "silent.wav", np.zeros(800), 16_000)
    soundfile.write(tmp_path / "nan.wav", np.array([0.1, np.nan]), 16_000, "FLOAT")
    with pytest.raises(InputError) as refusal:
        load(tmp_path, ["missing.wav,1,ill", "text.wav,2,well", "silent.wav,3,ill", "nan.wav,4,well"])
    for part in ("row 2: missing.wav does not exist", "row 3: text.wav cannot be decoded", "row 4: silent", "row 5"):
        assert part in str(refusal.value)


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
    plain, offset = (decode((tmp_path / name).read_bytes()).samples for name in ("plain.wav", "offset.wav"))
    np.testing.assert_allclose(offset, plain, atol=1e-6)
