import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import streamnb
from streamnb.consumers.http.monitoring import tally

from .client import LABELS


def taught(count):
    model = streamnb.Classifier()
    model.learn_many(
        [each["text"] for each in LABELS[:count]], [e["label"] for e in LABELS[:count]]
    )
    return model


def test_predictions_are_the_librarys(serve):
    client = serve()
    assert client.post("/predict", {"text": "hello"}).json["status"] == "not_ready"
    assert client.post("/labels", LABELS[:200]).json == {"accepted": 200}
    messages = [{"id": n, "text": LABELS[200 + n % 40]["text"]} for n in range(2500)]
    found = client.post("/predict", messages).json
    model = taught(200)
    assert [each["id"] for each in found] == list(range(2500))
    for message, prediction in zip(messages, found, strict=True):
        assert prediction["probabilities"] == pytest.approx(
            model.predict_proba_one(message["text"])
        )
    assert client.post("/predict", messages[0]).json == found[0]
    assert client.post("/predict", []).json == []
    assert client.metric("predictions_total", status="ok", source="http") == 2501
    assert client.metric("predictions_total", status="not_ready") == 1
    spam = sum(each["label"] == "spam" for each in [*found, found[0]])
    assert client.metric("predictions_total", **{"class": "spam"}) == spam


def test_a_prediction_names_the_model_that_made_it_while_labels_arrive(serve):
    client, text = serve(), "Claim your free prize at lunch"
    client.post("/labels", LABELS[:40])
    found = []
    with ThreadPoolExecutor() as pool:
        teaching = pool.submit(lambda: [client.post("/labels", each) for each in LABELS[40:140]])
        while not teaching.done():
            found += client.post("/predict", [{"text": text}] * 3000).json[::500]
    chances = {(int(each["model"].split("+")[1]), each["probabilities"]["spam"]) for each in found}
    assert len(chances) > 1
    for count, chance in chances:
        assert chance == pytest.approx(taught(count).predict_proba_one(text)["spam"], rel=1e-9)


def test_a_bad_message_has_its_error_in_its_place(serve):
    client = serve()
    found = client.post("/predict", [{"id": 1}, {"text": "a"}, 7, {"text": "b"}]).json
    assert [each.get("origin") for each in found] == [None, "http:2", None, "http:4"]
    assert "text is missing" in found[0]["error"]


@pytest.mark.parametrize("path", ["/predict", "/labels"])
def test_a_bad_body_gets_one_line(serve, path):
    client = serve()
    for body in (b"", b"{", b"[{]", b"[" * 100_000, b'{"text": "\xff"}', b"null", b'{"text": 1}'):
        reply = client.post(path, body)
        assert (reply.status, list(reply.json["error"].splitlines()[1:])) == (400, [])
    assert client.get(path).status == 405
    assert client.post("/predict?explain=-1", {"text": "a"}).status == 400


def test_one_bad_label_refuses_the_whole_request(serve):
    client = serve(model=streamnb.Classifier(labels=["ham", "spam"]))
    for bad in ({"text": "a"}, {"text": "a", "label": "eggs"}):
        reply = client.post("/labels", [LABELS[0], bad])
        assert (reply.status, reply.json["accepted"]) == (400, 0)
        assert [each["index"] for each in reply.json["rejected"]] == [1]
    assert client.service.model.classes == []
    assert client.post("/labels", {"text": "a", "label": " Spam"}).status == 200


def test_uncertain_messages_are_listed_until_labeled(serve):
    client = serve()
    client.post("/labels", LABELS)
    unsure = {"id": 2**70, "text": "zq " * 300}
    client.post("/predict", [unsure, {"text": LABELS[0]["text"]}, unsure])
    client.post("/predict?trial", {"text": "xv"})
    [listed] = client.get("/status").json["uncertain"]
    assert listed["is_cut"]
    record = client.get(f"/uncertain/{listed['key']}").json
    assert record == unsure
    client.post("/labels", record | {"label": "ham"})
    assert client.get("/status").json["uncertain"] == []


def test_labels_stay_text_in_metrics_and_are_bounded(serve, monkeypatch):
    monkeypatch.setattr(tally, "MAX_NAMED_CLASSES", 2)
    client, names = serve(), ['a"} 1\nstreamnb_ready{b="\\', "垃圾", "c", "d"]
    records = [{"text": f"word{'x' * n}", "label": name} for n, name in enumerate(names)]
    client.post("/labels", records * 20)
    client.post("/predict", json.dumps(records).encode())
    counts = [client.metric("predictions_total", **{"class": n}) for n in [*names, "(other)"]]
    assert counts == [1, 1, None, None, 2]
    assert client.metric("ready") == 1


@pytest.mark.parametrize("value", [LABELS[0], LABELS[:2]])
def test_a_byte_order_mark_is_passed_over(serve, value):
    client, body = serve(), f"\n{json.dumps(value)}".encode("utf-8-sig")
    assert client.post("/labels", body).status == 200
    assert client.post("/predict", body).json == client.post("/predict", value).json
