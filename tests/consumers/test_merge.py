"""`streamnb merge`. The Dask recipe runs as an example of docs/scaling.md."""

import pytest

import streamnb
from streamnb.consumers.cli import main
from streamnb.storage.folder import StateFolder

from .worker.rig import examples


def trained(name, records):
    model = getattr(streamnb, name)()
    model.learn_many([each["text"] for each in records], [each["label"] for each in records])
    return model


def merge(folder, *names):
    return main(["merge", *(str(folder / name) for name in names), "--state", str(folder / "all")])


@pytest.mark.parametrize("name", ["Classifier", "MultinomialNB", "BernoulliNB"])
def test_shards_add_up_to_the_counts_of_the_whole(name, tmp_path):
    records = examples(600)
    for shard in range(3):
        trained(name, records[200 * shard : 200 * (shard + 1)]).save(tmp_path / str(shard))
    assert merge(tmp_path, *"012") == 0
    merged, whole = streamnb.load(tmp_path / "all"), trained(name, records)
    assert merged.class_weights == whole.class_weights
    assert merged.feature_count == whole.feature_count
    if name != "Classifier":  # Its correction is averaged.
        texts = [each["text"] for each in examples(50, 600)]
        assert merged.predict_proba_many(texts) == pytest.approx(whole.predict_proba_many(texts))


def test_what_would_be_wrong_is_refused(tmp_path, capfd):
    trained("Classifier", examples(10)).save(tmp_path / "a")
    trained("MultinomialNB", examples(10)).save(tmp_path / "b")
    for count, worker in enumerate(("first", "second"), 10):
        with StateFolder(tmp_path / worker) as folder:
            folder.save(trained("Classifier", examples(count)), {"topic": "labels"})
    for names, cause in [
        (("a", "b"), "differ in the setting 'model'"),
        (("a", "a"), "count twice"),
        (("first", "second"), "count twice"),
    ]:
        assert merge(tmp_path, *names) == 2
        assert cause in capfd.readouterr().err
    assert [merge(tmp_path, "a", "first") for _ in range(2)] == [0, 2]
