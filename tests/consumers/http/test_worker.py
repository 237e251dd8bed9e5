import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from streamnb.consumers.http import service
from streamnb.consumers.kafka import connect
from streamnb.consumers.kafka.errors import DeliveryError
from streamnb.consumers.kafka.memory import MemoryCluster, _Producer
from streamnb.consumers.worker.learning.learner import Learner

from ..support import PATIENCE, unique, wait_until
from ..worker.rig import encoded
from .client import LABELS, http_worker, spawned


def test_labels_go_through_the_topic_and_the_metrics_follow(broker, client, tmp_path):
    with http_worker(connect(broker.bootstrap, client), tmp_path) as running:
        worker, topics, http = running
        assert http.post("/labels", LABELS).json == {"accepted": 240}
        assert [json.loads(each.value()) for each in broker.read(topics.labeled)] == LABELS
        wait_until(lambda: http.metric("labels_total") == 240)
        wait_until(lambda: http.metric("log_loss"))
        assert 0 < http.metric("error_ratio") == worker.counts.recent_error < 0.3

        broker.write(topics.unlabeled, [*encoded(LABELS[:20]), b"{", b"{}", b'{"text": 1}'])
        wait_until(lambda: worker.counts.dead_letters == 3 and broker.end(topics.output) == 20)
        from_topic = json.loads(broker.read(topics.output)[0].value())
        assert http.post("/predict", LABELS[0]).json == from_topic | {"origin": "http:1"}
        assert http.metric("predictions_total", source="kafka", status="ok") == 20
        assert http.metric("batch_duration_seconds_count") >= 1
        for reason in ("invalid_json", "missing_text", "wrong_type"):
            assert http.metric("dead_letters_total", reason=reason) == 1
        wait_until(lambda: http.metric("lag_records") == 0)

        with worker.live.lock:  # As if it were slow to learn.
            broker.write(topics.labeled, encoded(LABELS[:3]))
            wait_until(lambda: http.metric("lag_records", topic=topics.labeled) == 3)
            broker.write(topics.unlabeled, encoded(LABELS[:7]))
            wait_until(lambda: http.metric("lag_records", topic=topics.unlabeled) == 7)


def test_health_fails_while_the_loop_is_stuck(tmp_path, monkeypatch):
    cluster, freed = MemoryCluster(), threading.Event()
    with http_worker(cluster, tmp_path) as (_, _, http):
        monkeypatch.setattr(service, "STUCK_SECONDS", 0.3)
        monkeypatch.setattr(Learner, "step", lambda *_: freed.wait(PATIENCE))
        wait_until(lambda: http.get("/healthz").status == 503 and http.metric("healthy") == 0)
        freed.set()
        wait_until(lambda: http.get("/healthz").status == 200)


def test_a_flood_of_arrays_does_not_stall_the_worker(tmp_path):
    cluster, enough = MemoryCluster(), threading.Event()
    with http_worker(cluster, tmp_path) as (worker, topics, http), ThreadPoolExecutor() as pool:

        def flood():
            while not enough.is_set():
                http.post("/predict", b"[%b{}]" % (b'{"text": "a b c"},' * 20_000))

        floods = [pool.submit(flood) for _ in range(4)]
        try:
            wait_until(lambda: http.metric("predictions_total"))
            for count, value in enumerate(encoded(LABELS[:10]), 1):
                for topic in (topics.labeled, topics.unlabeled):
                    cluster.producer().send(topic, [None], [value])
                wait_until(lambda n=count: worker.counts.labels == worker.counts.predictions == n)
            assert not any(each.done() for each in floods)
        finally:
            enough.set()


def test_a_label_is_confirmed_only_once_the_broker_has(tmp_path, monkeypatch):
    def refuse(_):
        if threading.current_thread().name == "http-labels":
            raise DeliveryError(1, "labeled", "not enough replicas")

    cluster = MemoryCluster()
    with http_worker(cluster, tmp_path) as (_, _, http):
        with monkeypatch.context() as patch:
            patch.setattr(_Producer, "flush", refuse)
            assert http.post("/labels", LABELS[0]).status == 503
        assert http.post("/labels", LABELS[0]).status == 200
        assert http.post("/labels", {"text": "a" * 2_000_000, "label": "ham"}).status == 413


def test_run_serves_logs_json_and_stops_cleanly(bootstrap, tmp_path):
    topics = [f"--{role}={unique(role)}" for role in ("labeled", "unlabeled", "output")]
    options = ["--bootstrap", bootstrap, "--state", tmp_path, "--create-topics", *topics]
    with spawned("run", *options, "--log-format", "json") as (process, http):
        wait_until(lambda: http.get("/readyz").status == 200)
        process.send_signal(signal.SIGTERM)
        entries = list(map(json.loads, (process.log + process.communicate()[0]).splitlines()))
    assert process.returncode == 0
    assert entries[-1].keys() == {"time", "level", "logger", "message"}
    assert entries[-1]["message"].startswith("Stopped at")


def test_the_demo_keeps_a_stream_flowing_until_interrupted():
    with spawned("demo") as (process, http):
        wait_until(lambda: (http.metric("predictions_total", status="ok") or 0) > 10)
        wait_until(lambda: http.get("/status").json["uncertain"])
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
