import os

import numpy as np
import pytest
import soundfile

from support.in_process import Counting, plan_of, run_in_process
from support.studies import SMALL_SPECTROGRAM, copy_corpus, small_study
from voxtune import InputError
from voxtune.data.cache import Cache
from voxtune.features import hub
from voxtune.features.extraction import Extraction
from voxtune.features.workers import Batch
from voxtune.method import FromAudio, Spectrogram, Waveform
from voxtune_trainables.encoders.inputs import Wav2Vec2


def test_the_cache_follows_content_and_settings_not_names(manifest, tmp_path):
    def extractions(manifest, features):
        (dataset,), workers = plan_of(small_study(manifest)).datasets, Counting()
        Extraction(Cache(tmp_path / "cache"), workers).table(dataset.corpus, 48, features, dataset.study.protocol.grid)
        return workers.files

    copy = copy_corpus(manifest, tmp_path / "copy")
    soundfile.write(copy.parent / "audio/synthetic-000-0.wav", np.sin(np.arange(9000)), 16_000)
    assert extractions(manifest, Spectrogram()) == 48
    assert extractions(copy, Spectrogram()) == 1
    assert extractions(manifest, Spectrogram(**SMALL_SPECTROGRAM)) == 48


def test_the_sample_rate_does_not_give_the_class_away(tmp_path):
    """Noise of the same density, recorded at 16 kHz at one site and at 48 kHz at the other."""
    rng, rows = np.random.default_rng(0), ["path,speaker,label"]
    for number in range(60):
        rate_hz = (16_000, 48_000)[number % 2]
        soundfile.write(tmp_path / f"{number}.wav", rng.normal(0, 0.1, rate_hz // 3), rate_hz)
        rows.append(f"{number}.wav,{number},{rate_hz}")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    study = small_study(tmp_path / "manifest.csv", ["acoustic-svm", "rf"], protocol={"budgets": ["all"]})
    curves = run_in_process(study, tmp_path / "out").curves
    assert curves.query("metric == 'uar'")["value"].max() < 0.68


def test_an_age_that_is_not_a_number_names_its_row(manifest, tmp_path):
    copy = copy_corpus(manifest, tmp_path / "copy", lambda table: table.assign(age=["forty", *table["age"][1:]]))
    with pytest.raises(InputError, match=r"manifest\.csv: the age in row 2 is 'forty'"):
        plan_of(small_study(copy, ["demographics"]))


def test_a_users_input_may_change_its_samples_though_ray_shares_them_read_only():
    class Doubled(FromAudio):
        def extract(self, waveform):
            return np.multiply(waveform.samples, 2, out=waveform.samples)[None]

    shared = np.frombuffer(np.ones(3, np.float32).tobytes(), np.float32)
    assert Batch(Doubled(), "", None, False, None, 8000, {"a": Waveform(shared, 8000)})()["a"].tolist() == [[2, 2, 2]]


def test_an_encoders_file_is_read_again_only_after_a_write_whatever_its_date(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"model_type": "wav2vec2", "num_hidden_layers": 3}')
    (weights := tmp_path / "model.safetensors").write_bytes(b"first")
    encoder, written = Wav2Vec2(str(tmp_path)), weights.stat()
    first = hub.identity_of(encoder)
    with monkeypatch.context() as patch:
        patch.delattr(hub, "file_digest")
        assert hub.identity_of(encoder) == first
    while weights.stat().st_ctime_ns == written.st_ctime_ns:  # the clock ticks every few milliseconds
        weights.write_bytes(b"other")
    os.utime(weights, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert hub.identity_of(encoder) != first
