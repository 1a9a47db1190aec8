"""Formats, channels, silence and gain."""

import struct

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from support.audio import decode, vowel, write
from support.tables import SHARED
from voxtune import InputError
from voxtune.data.audio import signal
from voxtune.data.audio.sound import Span
from voxtune.data.waveform import Waveform
from voxtune.features import frames
from voxtune.features.clinical import Egemaps, Praat
from voxtune.method import AcousticStatistics, Spectrogram

VOICE = vowel()
LOSSLESS = [
    *(("wav", subtype) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
    *(("flac", subtype) for subtype in ("PCM_16", "PCM_24")),
    *((suffix, None) for suffix in ("nsp", "hea", "aiff", "w64", "rf64", "au")),
]
LOSSY = [("wav", "PCM_U8"), ("ogg", None), ("opus", "OPUS"), ("mp3", None)]
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the recordings are not distributed with voxtune")


@pytest.mark.parametrize(("suffix", "subtype"), LOSSLESS + LOSSY)
def test_a_format_gives_its_samples_whole_or_in_part_and_is_refused_when_truncated(tmp_path, suffix, subtype):
    voice = vowel(seconds=3)
    heard = decode(path := write(tmp_path / f"a.{suffix}", voice, subtype=subtype))
    error = np.std(heard.samples - (voice - voice.mean())) / voice.std()
    assert (heard.rate_hz, error < (0.25 if (suffix, subtype) in LOSSY else 2e-4)) == (16_000, True)
    part = heard.samples[16_000:24_000]
    np.testing.assert_allclose(
        decode(path, Span(1, 1.5)).samples, part - part.mean(), atol=0.02 if suffix == "opus" else 1e-4
    )
    cut = path.with_suffix(".dat") if suffix == "hea" else path
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match="is truncated"):
        decode(path)


def test_a_header_from_a_pipe_a_tag_and_a_missing_mp3_header_are_no_truncation(tmp_path):
    wav, ogg = write(tmp_path / "a.wav", VOICE), write(tmp_path / "a.ogg", VOICE)
    content, unknown = wav.read_bytes(), struct.pack("<I", 2**32 - 1)
    wav.write_bytes(content[:4] + unknown + content[8:40] + unknown + content[44:])
    ogg.write_bytes(ogg.read_bytes() + b"TAG".ljust(128))
    assert len(decode(wav).samples) == len(decode(ogg).samples) == len(VOICE)
    soundfile.write(
        mp3 := tmp_path / "a.mp3", vowel(0, 20, 44_100), 44_100, bitrate_mode="CONSTANT", compression_level=0.7
    )
    content = mp3.read_bytes()
    mp3.write_bytes(content.replace(b"Info", bytes(4), 1))
    assert mp3.read_bytes() != content
    assert len(decode(mp3).samples) / 44_100 == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize("places", [(4, 40), (40,)])
def test_a_wav_that_was_never_closed_is_not_cut_in_silence(tmp_path, places):
    content = bytearray(write(tmp_path / "a.wav", vowel(seconds=3)).read_bytes())
    for place in places:
        struct.pack_into("<I", content, place, 8040 - place)
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(InputError, match="much more than its header says"):
        decode(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.wav", b"", "is empty"),
        ("a.au", b"no sound here" * 100, "is not audio"),
        ("a.raw", b"no sound here" * 100, "is not audio"),
        ("a.nsp", b"FORMDS16" + bytes(40), "lacks its header"),
        ("a.egg", b"FORMDS16", "electroglottogram"),
        ("a.hea", b"a 1 8000 100\n../a.dat 16", "not a WFDB header"),
        ("a.hea", b"a 1 8000 100\na.dat 16", "'a.dat', which is not beside it"),
    ],
)
def test_a_file_that_is_no_recording_is_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        decode(tmp_path / name)


@given(
    suffix=st.sampled_from(["wav", "flac", "ogg", "nsp", "hea"]),
    edits=st.dictionaries(st.integers(0, 79), st.integers(0, 255), max_size=4),
)
def test_a_damaged_header_gives_finite_samples_or_a_clear_error(tmp_path_factory, suffix, edits):
    path = write(tmp_path_factory.mktemp("damaged") / f"a.{suffix}", VOICE)
    path.write_bytes(bytes(edits.get(place, byte) for place, byte in enumerate(path.read_bytes())))
    try:
        samples = decode(path).samples
    except InputError:
        return
    assert np.isfinite(samples).all()


@pytest.mark.parametrize("suffix", ["wav", "nsp"])
def test_channels_are_averaged_or_one_is_chosen(tmp_path, suffix):
    both = np.column_stack([VOICE, vowel(1)])
    path, both = write(tmp_path / f"a.{suffix}", both), both - both.mean(axis=0)
    for channel, expected in [(None, both.mean(axis=1)), (1, both[:, 0]), (2, both[:, 1])]:
        np.testing.assert_allclose(decode(path, channel=channel).samples, expected, atol=1e-4)
    with pytest.raises(InputError, match="has 2 channels, and no channel 3"):
        decode(path, channel=3)


def test_channels_that_cancel_are_refused_unless_one_is_chosen(tmp_path):
    path = write(tmp_path / "a.wav", np.column_stack([VOICE, -0.98 * VOICE]))
    with pytest.raises(InputError, match="choose one with the dataset's `channel`"):
        decode(path)
    assert decode(path, channel=2).samples.std() == pytest.approx(0.98 * VOICE.std(), rel=0.01)


@pytest.mark.parametrize("level", [0, 0.25])
def test_constant_padding_is_trimmed_to_the_sample(tmp_path, level):
    padded = write(tmp_path / "padded.wav", np.pad(VOICE, (1841, 70_003), constant_values=level))
    np.testing.assert_array_equal(decode(padded).samples, decode(write(tmp_path / "plain.wav", VOICE)).samples)
    assert len(decode(padded, trim_silence=False).samples) == len(VOICE) + 71_844


@pytest.mark.parametrize("gain", [1, 0.01])
def test_a_quiet_room_is_trimmed_but_not_a_pause_or_a_short_fade(tmp_path, gain):
    def room(seconds):
        return np.random.default_rng(0).normal(0, 0.001, round(seconds * 16_000))

    samples = np.concatenate([room(1), VOICE, room(0.5), VOICE, room(0.15)])
    heard = decode(write(tmp_path / "a.wav", gain * samples, subtype="FLOAT"))
    assert len(heard.samples) == round(16_000 * (0.02 + 0.6 + 0.5 + 0.6 + 0.15))


@pytest.mark.parametrize(
    ("features", "tolerance"), [(AcousticStatistics(), 0.01), (Spectrogram(), 1), (Egemaps(), 0.01), (Praat(), 0.01)]
)
def test_neither_the_container_nor_the_gain_changes_features(tmp_path, features, tolerance):
    def extracted(name, gain, subtype=None):
        samples = np.pad(gain * np.rint(VOICE * 2**15) / 2**15, 4000)
        return features.extract(decode(write(tmp_path / name, samples, subtype=subtype)).resampled(14_400)).astype(
            float
        )

    plain = extracted("a.wav", 1, "FLOAT")
    for other in [
        ("a.nsp", 1),
        ("a.hea", 0.07),
        ("a.flac", 0.3, "PCM_24"),
        ("b.wav", 0.001, "FLOAT"),
        ("c.wav", 9, "FLOAT"),
    ]:
        np.testing.assert_allclose(extracted(*other), plain, atol=tolerance, rtol=0.005)


def test_a_recording_in_many_blocks_gives_what_it_gives_in_one(tmp_path, monkeypatch):
    samples = np.concatenate([np.zeros(9000), 0.001 * vowel(1), vowel(2, 2), 0.1 * vowel(3), 0.001 * vowel(4)])
    path, kinds = (
        write(tmp_path / "a.flac", np.column_stack([samples, samples / 2])),
        [AcousticStatistics(), Spectrogram(), Spectrogram(scale="mel")],
    )
    whole = decode(path)
    expected = [kind.extract(whole) for kind in kinds]
    monkeypatch.setattr(signal, "BLOCK_VALUES", 3001)
    monkeypatch.setattr(frames, "_BLOCK_VALUES", 60_000)
    np.testing.assert_array_equal(decode(path).samples, whole.samples)
    # The cepstrum is smoothed within a block, and these blocks are 70 times shorter than real ones.
    for kind, own, tolerance in zip(kinds, expected, (0.1, 0, 1), strict=True):
        np.testing.assert_allclose(kind.extract(whole).astype(float), own, atol=tolerance)
    streamed = Waveform.of_blocks(np.array_split(whole.samples, 7), len(whole.samples), [16_000, 14_400, 8000])
    np.testing.assert_array_equal(streamed.samples, whole.resampled(14_400).resampled(8000).samples)


@needs_shared
@pytest.mark.parametrize("task", ["a_n", "a_l", "a_h"])
def test_a_published_nsp_file_decodes_to_the_signal_of_its_flac_copy(task):
    heard = decode(SHARED / f"svd-native/data/1580/vowels/1580-{task}.nsp")
    copy, rate_hz = soundfile.read(SHARED / f"svd/audio/1580-{task}.flac")
    ours = soxr.resample(heard.samples, heard.rate_hz, rate_hz)
    assert (heard.rate_hz, len(ours)) == (50_000, pytest.approx(len(copy), abs=1))
    inner = slice(100, len(copy) - 100)
    assert np.std(ours[inner] - copy[inner]) < 0.002 * copy.std()


@needs_shared
def test_a_published_wfdb_record_decodes_to_its_samples_without_the_constant_start():
    stored = np.fromfile(SHARED / "voiced/voice001.dat", "<i4") / 4079702243.3775
    sound = stored[np.flatnonzero(stored != stored[0])[0] :]
    assert len(stored) - len(sound) > 0.1 * 8000
    for suffix in ("hea", "dat"):
        np.testing.assert_allclose(
            decode(SHARED / f"voiced/voice001.{suffix}").samples, sound - sound.mean(), atol=1e-6
        )
