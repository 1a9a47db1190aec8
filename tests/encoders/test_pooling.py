"""Against transformers' own forward pass. This file imports only what a bare GPU host has."""

import numpy as np
import pytest
import torch
import transformers

from support.encoders import small_encoder
from support.nets import needs_gpu
from voxtune.method import Waveform
from voxtune_trainables.encoders.building import built
from voxtune_trainables.encoders.inputs import Wav2Vec2
from voxtune_trainables.encoders.layers import WaveformLayers, WhisperLayers

LARGE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}


def noise(seconds, seed=0):
    samples = np.random.default_rng(seed).normal(size=round(16_000 * seconds)).astype(np.float32)
    return Waveform(samples / samples.std(), 16_000)


def weights_in(folder, layer):
    return Wav2Vec2(layer=layer).read([folder / "config.json", folder / "model.safetensors"])


def extractor(folder, layer, on_gpu=False):
    return Wav2Vec2().load(weights_in(folder, layer), on_gpu)


def pooled(states):
    return np.array([torch.cat([s[0].mean(0), (s[0].std(0, correction=0) + 1e-4).log()]) for s in states])


def assert_equals_the_whole_model(folder, whole):
    """The convolutions of three taps give odd numbers of frames at the first length, and even ones at the second."""
    extract = extractor(folder, 2)
    for waveform in noise(2.56), noise(2.569375):
        with torch.no_grad():
            states = whole(torch.from_numpy(waveform.samples)[None], output_hidden_states=True).hidden_states
        np.testing.assert_allclose(extract(waveform), pooled(states[:3]), atol=2e-4)


def assert_equals_whispers_encoder(folder, whole):
    """At the one length that it accepts."""
    samples = noise(30).samples
    mel = transformers.WhisperFeatureExtractor()(0.1 * samples, sampling_rate=16_000, return_tensors="pt")
    with torch.no_grad():
        expected = torch.cat(whole.encoder(mel.input_features, output_hidden_states=True).hidden_states[:3])
        states = WhisperLayers(built(weights_in(folder, 2)))(torch.from_numpy(samples))
    torch.testing.assert_close(states, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("settings", [{}, LARGE], ids=["base", "large"])
@pytest.mark.parametrize("kind", ["wav2vec2", "hubert", "wavlm"])
def test_a_cut_model_gives_the_whole_models_layers(kind, settings, tmp_path):
    assert_equals_the_whole_model(tmp_path, small_encoder(tmp_path, kind, **settings))


def test_a_cut_whisper_gives_the_whole_encoders_layers(tmp_path):
    assert_equals_whispers_encoder(tmp_path, small_encoder(tmp_path, "whisper"))


@pytest.mark.slow
def test_so_do_the_published_models(hub):
    wav2vec2, whisper = hub("facebook/wav2vec2-base-960h", "openai/whisper-tiny")
    assert_equals_the_whole_model(wav2vec2, transformers.AutoModel.from_pretrained(wav2vec2))
    assert_equals_whispers_encoder(whisper, transformers.AutoModel.from_pretrained(whisper))


@pytest.fixture(scope="module", params=["wav2vec2", "whisper"])
def folder(request, tmp_path_factory):
    small_encoder(folder := tmp_path_factory.mktemp(request.param), request.param)
    return folder


def test_a_vector_depends_neither_on_the_gain_nor_on_what_ran_before_nor_on_the_depth(folder):
    extract, waveform = extractor(folder, 2), noise(0.7)
    first = extract(waveform)
    extract(noise(3, seed=1))
    np.testing.assert_array_equal(extract(waveform), first)
    np.testing.assert_array_equal(extractor(folder, 4)(waveform)[:3], first)
    np.testing.assert_allclose(extract(Waveform(waveform.samples / 50, 16_000)), first, atol=1e-4)


def test_a_long_recording_is_heard_to_its_end_in_passes_of_bounded_length(folder):
    extract, lengths = extractor(folder, 1), []
    extract._layers.register_forward_pre_hook(lambda _, given: lengths.append(len(given[0])))
    long = noise(130)
    whole = extract(long)
    assert sum(lengths) == len(long.samples)
    assert max(lengths) <= 20 * 16_000
    long.samples[-80_000:] = np.sin(np.arange(80_000))
    assert np.abs(extract(long) - whole).max() > 0.01


def test_torchs_threads_change_no_bit_and_are_left_as_they_were(folder):
    extract, before, vectors = extractor(folder, 1), torch.get_num_threads(), []
    for n_threads in (1, 3, before):
        torch.set_num_threads(n_threads)
        vectors.append(extract(noise(1)))
        assert torch.get_num_threads() == n_threads
    np.testing.assert_array_equal(vectors[0], vectors[1])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_weights_of_half_precision_are_read_as_float32(dtype, tmp_path):
    model = small_encoder(tmp_path, "wav2vec2").to(dtype)
    model.save_pretrained(tmp_path)
    expected = model.feature_projection.projection.weight.detach().float().numpy()
    np.testing.assert_array_equal(
        weights_in(tmp_path, 1)["feature_projection.projection.weight"], expected, strict=True
    )


def test_a_click_gives_numbers(folder):
    assert np.isfinite(extractor(folder, 1)(noise(0.001))).all()


def test_only_the_layers_that_are_needed_are_kept(folder):
    names = " ".join(weights_in(folder, 2))
    assert "layers.1.final_layer_norm" in names
    assert "layers.2.final_layer_norm" not in names
    assert "decoder" not in names


def test_the_layers_leave_nothing_behind_on_the_cpu_when_they_move(folder):
    """torch's device without data takes the branches that a card does, and refuses a CPU's tensor."""
    model = built(weights_in(folder, 2))
    if model.config.model_type == "whisper":
        states = model.to("meta").layers[0](torch.zeros(1, 50, 32, device="meta"), None)
    else:
        states = WaveformLayers(model).to("meta")(torch.zeros(16_000, device="meta"))
    assert (states.is_meta, states.shape[-1]) == (True, 32)


@needs_gpu
def test_a_gpu_gives_the_cpus_vector(folder):
    np.testing.assert_allclose(extractor(folder, 2, True)(noise(25)), extractor(folder, 2)(noise(25)), atol=1e-3)
