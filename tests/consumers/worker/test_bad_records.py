"""Bad and foreign records, and the dead letters that they become."""

import base64
import json

from hypothesis import given
from hypothesis import strategies as st

from streamnb.consumers.worker.dead_letters import compose

from .rig import encoded, examples, manual_example

BAD = [
    b"{broken",
    b'{"text": "\xff", "label": "a"}',
    b"[1]",
    b"",
    b'{"features": {"x": NaN}, "label": "a"}',
    b'{"features": {"x": 1e999}, "label": "a"}',
    b'{"text": "\\ud800", "label": "a"}',
    b'{"x":' * 50_000,
    b"\0\0\0\0\1avro",
    b"\1" * 900_000,
]


def test_each_bad_record_is_a_dead_letter_and_the_stream_goes_on(rig):
    for topic in (rig.labeled, rig.unlabeled):
        rig.broker.write(topic, [*BAD, None, *encoded(examples(20))])
    with rig.running() as (worker, until):
        until(lambda: worker.counts.predictions == 20)
    assert str(worker.counts) == "20 labels, 20 predictions, 20 dead letters, 2 skipped"
    letters = sorted(rig.dead_letters(), key=lambda each: each["origin"])
    assert [each["origin"] for each in letters] == [
        f"{topic}:0:{offset}" for topic in (rig.labeled, rig.unlabeled) for offset in range(10)
    ]
    assert letters[0]["payload"] == "{broken"
    assert base64.b64decode(letters[1]["payload_base64"]) == BAD[1]
    assert [each["truncated"] for each in letters[:10]] == [False] * 9 + [True]
    assert [each["id"] for each in rig.predictions()] == [f"m{number}" for number in range(20)]


def test_a_prediction_too_large_to_write_does_not_block_its_partition(rig):
    rig.ask([{"text": "a"}], key=bytes(20_000))
    rig.ask([{"id": "next", "text": "b"}], key=b"k")
    assert rig.catch_up("-X", "max.request.size=16384") == 0
    assert [each["origin"] for each in rig.dead_letters()] == [f"{rig.unlabeled}:0:0"]
    assert [each.key() for each in rig.broker.read(rig.output)] == [b"k"]


def test_field_options_apply_per_topic_and_spare_streamnbs_own_records(rig):
    config = rig.folder / "streamnb.toml"
    config.write_text(manual_example("records.md", "toml"))
    own = {"headers": {"streamnb-format": "1"}}
    rig.label([{"body": "a", "label": "remove"}, {"body": "b", "label": "unsure"}])
    rig.label([{"text": "c", "label": "remove"}], **own)
    rig.ask([{"post": {"text": "d"}}], key="by-key")
    rig.ask([{"id": "own", "text": "e"}], key="ignored", **own)
    rig.ask([{"post": {"text": "f"}}])
    assert rig.catch_up("--config", config) == 0
    assert list(rig.saved().model.class_weights.items()) == [("spam", 1), ("remove", 1)]
    assert [each["id"] for each in rig.predictions()] == ["by-key", "own", f"{rig.unlabeled}:0:2"]
    assert rig.dead_letters() == []

    lineage = rig.saved().stream["lineage"]
    assert rig.catch_up("--config", config) == 0
    assert rig.saved().stream["lineage"] == lineage
    assert rig.catch_up() == 0
    assert rig.saved().stream["lineage"] != lineage


@given(st.binary(min_size=1) | st.text(min_size=1).map(str.encode), st.integers(1, 2000), st.text())
def test_a_letter_fits_its_limit_and_keeps_the_start_of_the_payload(piece, repeats, reason):
    payload = piece * repeats
    letter = compose(reason, "topic:0:1", payload, 4000)
    assert len(letter) <= 4000
    found = json.loads(letter)
    text = found.get("payload")
    kept = base64.b64decode(found["payload_base64"]) if text is None else text.encode()
    assert kept
    assert payload.startswith(kept)
    assert found["truncated"] == (kept != payload)
