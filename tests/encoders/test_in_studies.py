import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from support import commands
from support.encoders import small_encoder
from support.in_process import Counting, plan_of, run_in_process
from support.studies import small_study, write_study
from voxtune import InputError
from voxtune.data.cache import Cache
from voxtune.features.extraction import Extraction
from voxtune.pipeline.features import feature_tables


def probing(manifest, model, **features):
    return small_study(manifest, [{"method": "probe", "features": {"model": str(model), **features}}])


def tables_of(study, cache):
    workers = Counting()
    tables = dict(feature_tables(plan_of(study).cells, Extraction(Cache(cache), workers)))
    return {features.layer: table.rows for (_, features), table in tables.items()}, workers.files


def test_one_pass_serves_every_layer_of_a_search_and_of_a_later_study(manifest, encoders, tmp_path):
    model = encoders["wav2vec2.model"]
    by_layer, files = tables_of(probing(manifest, model, layer={"int": [0, 3], "default": 0}, span=1), tmp_path)
    assert (len(by_layer), files) == (4, 48)
    moved = shutil.copytree(model, tmp_path / "moved")
    later, files = tables_of(probing(manifest, moved, layer=2, span=2), tmp_path)
    assert files == 0
    np.testing.assert_array_equal(later[2], np.hstack([by_layer[1], by_layer[2]]))
    assert tables_of(probing(manifest, model, layer=4), tmp_path)[1] == 48


def test_other_weights_in_the_same_folder_make_results_stale(manifest, tmp_path):
    small_encoder(tmp_path / "mine", "hubert")
    study = write_study(tmp_path / "study.yaml", probing(manifest, "mine"))
    assert not run_in_process(study, tmp_path / "out").failures
    small_encoder(tmp_path / "mine", "hubert", seed=1)
    with pytest.raises(InputError, match="a change in the pretrained weights"):
        run_in_process(study, tmp_path / "out")


def test_weights_in_torchs_own_format_give_the_same_features(manifest, encoders, tmp_path):
    copy = shutil.copytree(encoders["wav2vec2.model"], tmp_path / "copy")
    torch.save(load_file(copy / "model.safetensors"), copy / "pytorch_model.bin")
    (copy / "model.safetensors").unlink()
    ours, theirs = (tables_of(probing(manifest, model), tmp_path)[0] for model in (encoders["wav2vec2.model"], copy))
    np.testing.assert_array_equal(ours[3], theirs[3])


def test_a_model_that_lacks_a_tensor_is_refused_and_not_filled_at_random(manifest, encoders, tmp_path):
    copy = shutil.copytree(encoders["wav2vec2.model"], tmp_path / "copy")
    tensors = load_file(copy / "model.safetensors")
    save_file({name: t for name, t in tensors.items() if "layers.1.attention" not in name}, copy / "model.safetensors")
    with pytest.raises(ValueError, match=r"lack the tensor encoder\.layers\.1\.attention"):
        tables_of(probing(manifest, copy), tmp_path)


def test_a_wrong_folder_layer_or_architecture_stops_the_plan(manifest, encoders, tmp_path):
    with pytest.raises(InputError, match=r"is no folder with config\.json"):
        plan_of(probing(manifest, tmp_path))
    with pytest.raises(InputError, match="has the layers 0 to 4, and no layer 9"):
        plan_of(probing(manifest, encoders["whisper.model"], layer=9))
    copy = shutil.copytree(encoders["whisper.model"], tmp_path / "copy")
    (copy / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(InputError, match="is of the type 'bert'"):
        plan_of(probing(manifest, copy))


def test_without_a_hub_the_default_study_stops_early_and_its_advice_works(manifest, tmp_path):
    offline = {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1", "cwd": tmp_path}
    message = commands.voxtune("run", manifest, status=1, **offline).stderr
    assert "hf download facebook/wav2vec2-base-960h" in message
    assert not (tmp_path / "runs").exists()
    advice = message.partition("To run without encoders: add `")[2].partition("`")[0].split()
    assert "acoustic-svm" in commands.voxtune("run", manifest, *advice, "--dry-run", **offline).stdout


@pytest.mark.slow
def test_the_default_study_has_auto_and_budgets_that_fit(manifest, hub):
    hub("facebook/wav2vec2-base-960h", "openai/whisper-small")
    cells = plan_of(manifest).cells
    assert {cell.id.method for cell in cells} == {"auto", "acoustic-svm", "demographics"}
    assert {cell.id.budget for cell in cells} == {"4", "6", "10", "all"}
