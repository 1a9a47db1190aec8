import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import voxtune
from support import commands
from support.in_process import run_in_process
from support.studies import copy_corpus, on_small_encoders, small_study
from support.tables import saved, table_study, voices
from voxtune import InputError
from voxtune_trainables.encoders.inputs import SpeechEncoder

P = ["p_dysphonic", "p_healthy"]


@pytest.fixture(scope="module")
def models(manifest, encoders, tmp_path_factory):
    """The folder of a study's models. The encoders that it named are gone."""
    folder = tmp_path_factory.mktemp("models")
    copies = {key: str(shutil.copytree(model, folder / "encoders" / key)) for key, model in encoders.items()}
    methods = [*on_small_encoders(copies), "acoustic-svm", "demographics"]
    run_in_process(small_study(manifest, methods, protocol={"budgets": ["all"]}), folder / "out")
    shutil.rmtree(folder / "encoders")
    return folder / "out" / "models" / "voices"


def test_files_a_folder_a_manifest_and_a_dataframe_give_the_same_probabilities(models, manifest):
    model, files = voxtune.load_model(models / "auto"), sorted(manifest.parent.glob("audio/*"))
    listed = voxtune.predict(model, manifest)
    assert list(listed) == ["item", "speaker", "predicted", *P]
    assert listed["item"][0] == "audio/synthetic-000-0.wav"
    rows = [pd.DataFrame({"Path": files}), pd.DataFrame({"audio": [file.read_bytes() for file in files]})]
    for inputs in (files, manifest.parent, *rows):
        pd.testing.assert_frame_equal(voxtune.predict(model, inputs)[P], listed[P], check_exact=True)


def test_the_command_prints_that_table_and_its_notice_apart(models, manifest):
    done = commands.voxtune("predict", models / "fusion", manifest, "--by", "speaker", "--prevalence", "0.1")
    expected = voxtune.predict(models / "fusion", manifest, by="speaker", prevalence={"Dysphonic": 0.1})
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(done.stdout)), expected, atol=1e-5)
    assert done.stderr.count("not a medical device") == 1


def test_a_hundred_files_load_each_encoder_once(models, manifest, monkeypatch):
    loads, load = [], SpeechEncoder.load
    monkeypatch.setattr(SpeechEncoder, "load", lambda *given, **named: loads.append(1) or load(*given, **named))
    assert len(voxtune.predict(models / "auto", (sorted(manifest.parent.glob("audio/*")) * 3)[:100])) == 100
    assert len(loads) == 2


def test_a_model_names_no_folder_of_the_machine_that_made_it(models, all_files):
    root = str(all_files).encode()
    assert [path for path in models.rglob("*") if path.is_file() and root in path.read_bytes()] == []


@pytest.mark.parametrize("name", ["auto", "acoustic-svm"])
def test_a_higher_rate_or_stereo_changes_little_and_a_lower_rate_must_be_asked_for(name, models, manifest, tmp_path):
    original = manifest.parent / "audio/synthetic-003-0.wav"
    for rate_hz in (8000, 22_050, 48_000):
        samples = soxr.resample(soundfile.read(original)[0], 16_000, rate_hz)
        soundfile.write(tmp_path / f"{rate_hz}.wav", np.column_stack([samples, samples]), rate_hz, "FLOAT")
    predicted = voxtune.predict(models / name, [original, tmp_path / "22050.wav", tmp_path / "48000.wav"])
    assert np.ptp(predicted["p_healthy"]) < 0.02
    with pytest.raises(InputError, match=r"8000\.wav is sampled at 8000 Hz.*--any-rate"):
        voxtune.predict(models / name, tmp_path)
    assert len(voxtune.predict(models / name, tmp_path, any_rate=True)) == 3


def test_a_model_of_studio_recordings_takes_any_rate_that_its_features_can_hear(manifest, tmp_path):
    copy = copy_corpus(manifest, tmp_path / "copy")
    for file in copy.parent.glob("audio/*"):
        soundfile.write(file, soxr.resample(soundfile.read(file)[0], 16_000, 48_000), 48_000, "FLOAT")
    model = run_in_process(small_study(copy), tmp_path / "out").files.model("voices", "acoustic-svm")
    np.testing.assert_allclose(voxtune.predict(model, manifest)[P], voxtune.predict(model, copy)[P], atol=0.02)


def test_a_speaker_is_the_mean_of_their_sessions_and_the_prevalence_comes_last(models, manifest):
    files = sorted(manifest.parent.glob("audio/*"))[:4]
    rows = pd.DataFrame({"path": files, "speaker": ["a", "a", "a ", "b"], "session": [1, 1, 2, 1]})
    first, second, third, other = voxtune.predict(models / "probe", rows)["p_dysphonic"]
    sessions = voxtune.predict(models / "probe", rows, by="session")
    np.testing.assert_allclose(sessions["p_dysphonic"], [(first + second) / 2, third, other])
    speakers = voxtune.predict(models / "probe", rows, by="speaker", prevalence=0.02)
    even = np.array([((first + second) / 2 + third) / 2, other])
    np.testing.assert_allclose(speakers["p_dysphonic"], 0.02 * even / (0.02 * even + 0.98 * (1 - even)))
    assert speakers["n_recordings"].tolist() == [3, 1]
    assert speakers["predicted"].equals(speakers[P].idxmax(axis=1).str[2:].rename("predicted"))


def test_a_bare_prevalence_follows_a_change_of_the_positive_class(manifest, tmp_path):
    study, shares = small_study(manifest, ["demographics"]), []
    for positive in ("dysphonic", "healthy"):
        study["datasets"]["voices"]["positive"] = positive
        model = run_in_process(study, tmp_path).files.model("voices", "demographics")
        shares.append(voxtune.predict(model, manifest, prevalence=0.01)[f"p_{positive}"].max())
    assert max(shares) < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prevalence": 5}, "between 0 and 1"),
        ({"prevalence": {"helthy": 0.5}}, "did you mean 'healthy'"),
        ({"prevalence": {"healthy": 0.5, "dysphonic": 0.1}}, "sum to 1"),
        ({"by": "label"}, "give speaker or session"),
    ],
)
def test_a_bad_option_is_explained(options, message, models, manifest):
    with pytest.raises(InputError, match=message):
        voxtune.predict(models / "demographics", manifest, **options)


def test_every_bad_file_is_named_and_nothing_is_printed(models, manifest, tmp_path):
    (tmp_path / "text.wav").write_text("no audio")
    inputs = [manifest, tmp_path / "text.wav", tmp_path / "absent.wav"]
    done = commands.voxtune("predict", models / "acoustic-svm", *inputs, status=2)
    assert "text.wav is not audio" in done.stderr
    assert "absent.wav does not exist" in done.stderr
    assert done.stdout == ""


def test_what_is_no_model_or_does_not_suit_it_is_explained(models, manifest, tmp_path):
    with pytest.raises(InputError, match=r"its models are .*voices/acoustic-svm"):
        voxtune.predict(models.parents[1], manifest)
    with pytest.raises(InputError, match="say which store holds"):
        voxtune.predict("models:/a/1", manifest)
    with pytest.raises(InputError, match="does not say who speaks"):
        voxtune.predict(models / "auto-session", manifest.parent)
    with pytest.raises(InputError, match="reads the columns sex, age"):
        voxtune.predict(models / "demographics", manifest.parent)
    copy = shutil.copytree(models / "auto", tmp_path / "copy")
    next(copy.rglob("encoder-1.*")).write_bytes(b"cut short")
    with pytest.raises(InputError, match="incomplete or damaged"):
        voxtune.predict(copy, manifest)


def test_a_speakers_name_stays_text_in_a_spreadsheet(models, manifest, tmp_path):
    copy = copy_corpus(manifest, tmp_path / "copy", lambda table: table[:3].assign(speaker=["=1+1", "-1", "@a"]))
    printed = commands.voxtune("predict", models / "demographics", copy).stdout
    assert pd.read_csv(io.StringIO(printed), dtype=str)["speaker"].tolist() == ["'=1+1", "-1", "'@a"]


def test_a_table_is_read_by_its_headers_as_the_study_read_its_own(tmp_path):
    table = voices().rename(columns={"speaker": "Patient"})
    study = table_study(saved(table, tmp_path / "t.csv"), dataset={"columns": {"speaker": "Patient"}})
    model = run_in_process(study, tmp_path / "out").files.model("voices", "logistic")
    table[table.columns[::-1]].drop(columns="label").to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False)
    expected = voxtune.predict(model, table, by="speaker")
    assert len(expected) == 24
    pd.testing.assert_frame_equal(voxtune.predict(model, tmp_path / "new.csv", by="speaker"), expected)
    with pytest.raises(InputError, match=r"new\.csv row 2: column 'F3' holds 'high'"):
        voxtune.predict(model, saved(table.assign(F3="high"), tmp_path / "new.csv"))
    with pytest.raises(InputError, match="row 74: all its features are empty"):
        voxtune.predict(model, saved(pd.concat([table, table[["Patient"]][:1]]), tmp_path / "new.csv"))


def test_a_model_hears_as_its_study_did_and_an_older_one_keeps_the_silence(manifest, tmp_path):
    study = small_study(manifest, ["rf"], protocol={"budgets": ["all"]})
    study["datasets"]["voices"]["channel"] = "right"
    folder = run_in_process(study, tmp_path / "out").folder / "models/voices/rf"
    samples, rate_hz = soundfile.read(manifest.parent / "audio/synthetic-000-0.wav")
    samples = samples[800:-800]  # its fades end in zeros, which would go with the padding
    soundfile.write(plain := tmp_path / "plain.wav", samples, rate_hz)
    padded = np.pad(samples, 16_000)
    soundfile.write(tmp_path / "stereo.wav", np.column_stack([np.roll(padded, 999), padded]), rate_hz)
    soundfile.write(tmp_path / "padded.wav", padded, rate_hz)
    assert voxtune.predict(folder, [plain, tmp_path / "padded.wav", tmp_path / "stereo.wav"])[P[0]].nunique() == 1
    card = json.loads((path := folder / "data/voxtune/model.json").read_text())
    path.write_text(json.dumps({key: card[key] for key in card.keys() - {"trim_silence", "channel"}}))
    assert voxtune.predict(folder, [plain, tmp_path / "padded.wav"])[P[0]].nunique() == 2
