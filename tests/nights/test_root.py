import shutil

import pytest

import voxtune
from support.studies import small_study
from voxtune.nights.root import Root


def test_pruning_spares_a_users_copy_of_a_night(tmp_path):
    with (root := Root(tmp_path, "nightly")).claimed():
        shutil.copytree(root.add("first", 1), tmp_path / "for the paper")
        root.add("second", 2)
        assert root.prune(keep=1, spared=()) == ["first"]
    assert (tmp_path / "for the paper").exists()


def test_a_root_of_nights_is_no_output_folder(manifest, tmp_path):
    with Root(tmp_path, "nightly").claimed():
        pass
    for command in (lambda: voxtune.run(small_study(manifest), tmp_path), lambda: voxtune.report(tmp_path)):
        with pytest.raises(voxtune.InputError, match="holds nights"):
            command()
