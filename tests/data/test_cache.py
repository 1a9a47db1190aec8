import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxtune
from support import commands
from support.in_process import run_in_process
from support.studies import assert_same_numbers, small_study
from voxtune.data.audio.files import AudioFile
from voxtune.data.cache import Cache

KEYS = [f"{number:032x}" for number in range(5)]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VOXTUNE_CACHE", str(tmp_path / "cache"))
    return Cache.of_user()


@given(place=st.integers(0), change=st.integers(1, 255), is_cut=st.booleans())
def test_a_damaged_entry_is_absent_or_unchanged(tmp_path_factory, place, change, is_cut):
    cache, values = Cache(tmp_path_factory.mktemp("cache")), np.arange(24.0).reshape(4, 6)
    cache.put(KEYS[0], {"values": values})
    content = bytearray(cache.path(KEYS[0]).read_bytes())
    content[place := place % len(content)] ^= change
    cache.path(KEYS[0]).write_bytes(content[:place] if is_cut else content)
    entry = cache.get(KEYS[0])
    assert entry is None or np.array_equal(entry["values"], values)


def test_a_second_run_decodes_nothing_and_damaged_entries_are_rebuilt(cache, manifest, tmp_path, monkeypatch):
    first = run_in_process(small_study(manifest), tmp_path / "first")
    for number, path in enumerate(sorted(cache.root.rglob("*.safetensors"))):
        content = path.read_bytes()
        path.write_bytes([b"", content[:-9], content[:-40] + bytes(8) + content[-32:]][number % 3])
    assert_same_numbers(run_in_process(small_study(manifest), tmp_path / "rebuilt"), first)
    monkeypatch.delattr(AudioFile, "opened")
    assert_same_numbers(run_in_process(small_study(manifest), tmp_path / "cached"), first)


def test_a_limit_keeps_what_was_used_last_and_holds_after_later_commands(cache, manifest):
    for age, key in enumerate(KEYS):
        cache.put(key, {"values": np.zeros(100_000, np.uint8)})
        os.utime(cache.path(key), (0, 1000 - age))
    cache.get(KEYS[4])
    assert voxtune.cache().files == 5
    assert voxtune.cache(limit="0.25MB").limit == 250_000
    assert [key for key in KEYS if cache.get(key)] == [KEYS[0], KEYS[4]]
    voxtune.check(manifest)
    assert sum(path.stat().st_size for path in cache.root.rglob("*.*")) <= 250_000
    assert voxtune.cache(limit="none").limit is None


def test_clearing_removes_half_written_entries_and_no_file_of_the_users(cache):
    cache.put(KEYS[0], {"values": np.zeros(3)})
    own = [cache.root / "notes.txt", cache.root / "00/model.safetensors"]
    for path in [*own, cache.root / f"00/.{KEYS[1]}.safetensors"]:
        path.write_text("mine")
    assert "in 2 files, with no limit" in commands.voxtune("cache").stdout
    assert "0 B in 0 files" in commands.voxtune("cache", "--clear").stdout
    assert sorted(cache.root.rglob("*.*")) == sorted(own)


@pytest.mark.parametrize("size", ["1,5GB", "-1", "lots", "5 GB now", "1.2.3"])
def test_a_size_that_cannot_be_read_deletes_nothing(cache, size):
    cache.put(KEYS[0], {"values": np.zeros(3)})
    with pytest.raises(voxtune.InputError, match="such as 500MB"):
        voxtune.cache(limit=size)
    assert cache.get(KEYS[0])


def test_an_import_and_a_study_of_two_datasets_each_hash_a_file_once(cache, manifest, tmp_path, monkeypatch):
    hashed, content_hash = [], AudioFile.content_hash
    monkeypatch.setattr(AudioFile, "content_hash", lambda file: hashed.append(file) or content_hash(file))
    voxtune.import_corpus("folder", manifest.parent, tmp_path / "out", metadata=manifest, key="path", progress=False)
    assert len(hashed) == 48
    voxtune.check({"datasets": {name: {"manifest": manifest} for name in ("one", "other")}})
    assert len(hashed) == 2 * 48
