import json
import shutil
import signal

import pytest

import streamnb
from streamnb.consumers.cli import main
from streamnb.consumers.http.backends.folders import open_folder
from streamnb.consumers.http.backends.journal import Journal
from streamnb.consumers.pipeline.warming import warm_up
from streamnb.consumers.records import Example
from streamnb.errors import ModelFileError
from streamnb.storage.folder import StateFolder, checkpoint_paths, read_checkpoint

from ..support import wait_until
from .client import LABELS, TOKEN, spawned

PLAIN = [{"text": each["text"], "label": each["label"]} for each in LABELS]  # Repeats would count.


def test_acknowledged_labels_count_once_across_a_kill(tmp_path, capsys):
    state, file = tmp_path / "state", tmp_path / "more.jsonl"
    file.write_text(json.dumps(PLAIN[0]))
    learn, key = ["learn", str(file), "--state", str(state)], {"Authorization": f"Bearer {TOKEN}"}
    with spawned("serve", "--state", state, "--checkpoint-every", 1000) as (_, client):
        client.post("/labels", PLAIN[:100])
        client.post("/labels", PLAIN[100])
        before = client.post("/predict", LABELS[-1]).json
        assert main(learn) == 1
        assert "another process" in capsys.readouterr().err
    assert len(checkpoint_paths(state)) == 1
    assert main(learn) == 1
    assert "no checkpoint holds yet" in capsys.readouterr().err

    options = ("serve", "--state", state, "--log-format", "json")
    with spawned(*options, STREAMNB_HTTP_TOKEN=TOKEN) as (process, client):
        assert client.post("/predict", LABELS[-1]).status == 401
        assert client.post("/predict", LABELS[-1], key).json == before
        process.send_signal(signal.SIGTERM)
        log = process.log + process.communicate()[0]
        assert process.returncode == 0
    assert any("Recovered 101 labels" in json.loads(line)["message"] for line in log.splitlines())
    assert TOKEN not in log
    assert main(learn) == 0
    assert sum(streamnb.load(state).class_weights.values()) == 102
    assert not list(state.glob("*.labels"))


def test_a_workers_folder_is_read_only_and_followed(tmp_path):
    model = streamnb.Classifier()
    with StateFolder(tmp_path) as folder:
        folder.save(model, {"lineage": "0123abcd", "position": "0:0"})
        with spawned("serve", "--state", tmp_path) as (_, client):
            assert client.post("/labels", LABELS[0]).status == 409
            assert client.post("/predict", LABELS[0]).json["model"] == "0123abcd@0:0"
            model.learn_many([each["text"] for each in LABELS], [each["label"] for each in LABELS])
            folder.save(model, {"lineage": "0123abcd", "position": "0:240"})
            wait_until(lambda: client.post("/predict", LABELS[0]).json["label"])
            assert client.post("/predict", LABELS[0]).json["model"] == "0123abcd@0:240"


def test_after_a_checkpoint_the_model_has_its_name(serve):
    client = serve()
    client.post("/labels", LABELS)
    client.writer.checkpoint()
    name = read_checkpoint(client.service.state).name
    assert client.post("/predict", LABELS[0]).json["model"] == name


def test_a_line_cut_short_is_dropped_and_written_over(tmp_path):
    path = tmp_path / "journal"
    first, second = [Example(text="a", label="x")], [Example(text="b", label="y")]
    Journal(path).append(first)
    path.write_bytes(path.read_bytes() + b'[{"text": "never acknowledged, and longer than the n')
    journal = Journal(path)
    assert list(journal.replay()) == [first]
    journal.append(second)
    assert list(Journal(path).replay()) == [first, second]


def disk_is_full(*_):
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize("step", ["write", "_sync_folder"])  # Before and after the file appears.
def test_a_failed_checkpoint_is_reported_and_loses_no_label(
    serve, step, monkeypatch, caplog, tmp_path
):
    client = serve(every=0)
    client.post("/labels", PLAIN[:5])
    with monkeypatch.context() as patch:
        patch.setattr(f"streamnb.storage.container.{step}", disk_is_full)
        client.writer.keep_house()
    assert "No space left on device; going on" in caplog.text
    assert client.post("/labels", PLAIN[5:8]).status == 200

    crashed = shutil.copytree(client.service.state, tmp_path / "crashed")
    with open_folder(crashed, lambda saved: saved, 30, False) as (recovered, _):
        assert sum(recovered.model.class_weights.values()) == 8
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", disk_is_full)
        with pytest.raises(ModelFileError):  # As at a stop.
            client.writer.checkpoint()
    client.writer.keep_house()
    assert streamnb.load(client.service.state).digest() == recovered.model.digest()
    assert not list(client.service.state.glob("*.labels"))


def test_a_label_that_cannot_be_written_is_not_learned(serve, monkeypatch):
    client = serve()
    client.post("/labels", PLAIN[0])
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", disk_is_full)
        assert client.post("/labels", PLAIN[1:9]).status == 503
    client.post("/labels", PLAIN[9])
    [path] = client.service.state.glob("*.labels")
    assert [len(line) for line in Journal(path).replay()] == [1, 1]
    assert sum(client.service.model.class_weights.values()) == 2


def test_labels_that_overflow_a_model_are_undone(serve):
    warm_up(model := streamnb.GaussianNB(memory="1MB"))
    client = serve(model=model)
    for start in range(0, 100_000, 4000):
        before = client.service.model.digest()
        wide = [{"features": {f"f{start + n}": 1}, "label": "y"} for n in range(4000)]
        if (reply := client.post("/labels", wide)).status != 200:
            break
    assert (reply.status, start > 0) == (507, True)
    assert client.service.model.digest() == before


def test_a_port_in_use_is_one_line(serve, tmp_path, capsys):
    port = str(serve().port)
    capsys.readouterr()
    assert main(["serve", "--state", str(tmp_path / "other"), "--http", port]) == 1
    assert capsys.readouterr().err.startswith(f"error: cannot listen on 127.0.0.1:{port}")
