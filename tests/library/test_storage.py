import contextlib
import errno
import hashlib
import io
import os
import random
import struct

import pytest

import streamnb
from streamnb.errors import DamagedFileError, ModelFileError
from streamnb.storage import checkpoint
from streamnb.storage.folder import StateFolder, checkpoint_paths

from .samples import ALL_MODELS, rows, trained

STREAM = {"position": "0:5"}


def signed(body):
    return body + hashlib.sha256(body).digest()


@pytest.fixture
def folder(tmp_path):
    """A worker's folder after five checkpoints, each with one more label."""
    model = streamnb.Classifier()
    with StateFolder(tmp_path / "state") as state:
        for number in range(5):
            model.learn_one(f"message {number}", "a")
            state.save(model, STREAM)
    return tmp_path / "state"


@pytest.mark.parametrize("name", ALL_MODELS)
def test_a_model_comes_back_whole(name, tmp_path):
    model = trained(name, *rows(50), memory="8MB", labels=["c0", "c1", "c2"])
    model.save(tmp_path / "model")
    loaded = streamnb.load(tmp_path / "model")
    assert (type(loaded), loaded.digest()) == (type(model), model.digest())
    assert (tmp_path / "model").stat().st_mode & 0o077 == 0


def test_only_the_last_few_checkpoints_are_kept(folder):
    assert len(checkpoint_paths(folder)) == 3
    assert streamnb.load(folder).class_weights == {"a": 5}


@pytest.mark.parametrize("damage", ["cut", "empty", "flip", "version"])
def test_a_damaged_checkpoint_falls_back_loudly(folder, caplog, damage):
    newest = checkpoint_paths(folder)[0]
    data = bytearray(newest.read_bytes())
    data[{"version": 8}.get(damage, len(data) // 2)] ^= 2 * (damage != "cut")
    newest.write_bytes(data[: {"cut": -9, "empty": 0}.get(damage)])
    with StateFolder(folder) as state:
        assert state.newest().model.class_weights == {"a": 4}
    assert "falling back" in caplog.text
    assert newest.with_suffix(".damaged").exists()


def test_damage_is_an_error_where_no_topic_can_restore_the_rest(tmp_path):
    with StateFolder(tmp_path) as state:
        state.save(streamnb.Classifier())
        state.save(streamnb.Classifier()).write_bytes(b"")
        with pytest.raises(DamagedFileError, match="no topic can restore"):
            state.newest()


def test_a_folder_of_damaged_checkpoints_is_not_an_empty_one(folder):
    for path in checkpoint_paths(folder):
        path.write_bytes(b"")
    with StateFolder(folder) as state, pytest.raises(DamagedFileError, match="no older checkpoint"):
        state.newest()


def test_a_newer_format_is_refused_without_falling_back(folder):
    newest = checkpoint_paths(folder)[0]
    data = newest.read_bytes()
    newest.write_bytes(signed(data[:8] + struct.pack("<I", 2) + data[12:-32]))
    with pytest.raises(ModelFileError, match=r"format version 2.*upgrade"):
        streamnb.load(folder)


def test_a_full_disk_leaves_the_last_checkpoint(folder, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = sorted(folder.glob("*checkpoint*"))
    monkeypatch.setattr(os, "fsync", full)
    with StateFolder(folder) as state, pytest.raises(ModelFileError, match="No space left"):
        state.save(streamnb.Classifier(), STREAM)
    assert sorted(folder.glob("*checkpoint*")) == before


def test_a_folder_has_one_writer(folder):
    with StateFolder(folder), pytest.raises(ModelFileError, match="another process"):
        StateFolder(folder).__enter__()


def test_a_missing_model_says_how_to_make_one(tmp_path):
    for path in (tmp_path, tmp_path / "nothing"):
        with pytest.raises(ModelFileError, match="streamnb learn"):
            streamnb.load(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ALL_MODELS)
def test_a_crafted_file_is_refused_or_is_safe_to_use(name):
    messages, labels = rows(12)
    file, rng, refused = io.BytesIO(), random.Random(0), 0
    trained(name, messages, labels).write(file.write, None)
    for _ in range(400):
        body = bytearray(file.getvalue()[:-32])
        for _ in range(rng.randint(1, 3)):
            body[rng.randrange(12, len(body))] = rng.choice([0, 1, 127, 255, rng.randrange(256)])
        try:
            model = checkpoint.read_open(io.BytesIO(signed(bytes(body)))).model
        except ModelFileError:
            refused += 1
            continue
        with contextlib.suppress(streamnb.StreamNBError):
            assert len(model.predict_many(messages)) == 12
            model.learn_many(messages, labels)
    assert 0 < refused < 400
