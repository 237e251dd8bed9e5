"""The files of deploy/, against their own validators and against the program."""

import json
import re
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import kubernetes_validate
import yaml

from streamnb.consumers.cli import cli
from streamnb.consumers.cli.http_options import TOKEN_VARIABLE
from streamnb.consumers.kafka import connect
from streamnb.settings import memory_bytes

from ..support import wait_until
from ..worker.rig import encoded
from .client import LABELS, TOKEN, Client, http_worker, program

ROOT = Path(__file__).parents[3]
DEPLOY = ROOT / "deploy"
ALERTS = (DEPLOY / "prometheus" / "alerts.yml").read_text()


def test_every_alert_passes_a_unit_test_and_is_in_the_runbook():
    tests = DEPLOY / "prometheus" / "alerts.test.yml"
    subprocess.run([program("promtool"), "test", "rules", tests], check=True)
    alerts = set(re.findall(r"alert: (\w+)", ALERTS))
    assert alerts == set(re.findall(r"alertname: (\w+)", tests.read_text()))
    assert alerts == set(re.findall(r"`(Streamnb\w+)`", (ROOT / "docs/runbook.md").read_text()))


def test_prometheus_scrapes_a_worker(broker, tmp_path):
    promtool, prometheus = program("promtool"), program("prometheus")
    with http_worker(connect(broker.bootstrap), tmp_path / "state", TOKEN) as (_, topics, http):
        broker.write(topics.labeled, encoded(LABELS))
        broker.write(topics.unlabeled, encoded(LABELS[:20]))
        wait_until(lambda: http.metric("predictions_total") and http.metric("lag_records") == 0)
        exposed = http.get("/metrics").body
        subprocess.run([promtool, "check", "metrics"], input=exposed, check=True)
        names = set(re.findall(r"# TYPE (streamnb_\w+)", exposed.decode()))
        assert set(re.findall(r"streamnb_\w+", ALERTS)) <= names
        assert set(re.findall(r"`(streamnb_\w+)", (ROOT / "docs/http.md").read_text())) == names

        config = (DEPLOY / "prometheus" / "prometheus.yml").read_text()
        config = config.replace("worker:8080", f"127.0.0.1:{http.port}").replace("15s", "500ms")
        (tmp_path / "prometheus.yml").write_text(config)
        (tmp_path / "alerts.yml").write_text(ALERTS)
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        api = Client(f"http://{address}")

        def value(query):
            with suppress(ConnectionError, json.JSONDecodeError):
                found = api.get(f"/api/v1/query?query={quote(query)}").json["data"]["result"]
                return found and float(found[0]["value"][1])

        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        command = [prometheus, *options, f"--web.listen-address={address}"]
        with subprocess.Popen(command, cwd=tmp_path) as process:
            try:
                wait_until(lambda: value("streamnb_labels_total") == 240)
                wait_until(lambda: value("sum(streamnb_predictions_total)") == 20)
                [group] = api.get("/api/v1/rules").json["data"]["groups"]
                assert {rule["health"] for rule in group["rules"]} == {"ok"}
            finally:
                process.kill()


def test_the_manifests_fit_the_schema_and_the_model():
    settings, *_, workers = manifests = list(
        yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text())
    )
    for manifest in manifests:
        kubernetes_validate.validate(manifest, "1.33", strict=True)
    [container] = workers["spec"]["template"]["spec"]["containers"]
    limit = memory_bytes(container["resources"]["limits"]["memory"])
    assert limit >= memory_bytes(settings["data"]["STREAMNB_MEMORY"]) + 10**9


def test_every_variable_is_an_option_of_run():
    options = cli.commands["run"].params
    for name in ("compose.yaml", "kubernetes.yaml"):
        text = (DEPLOY / name).read_text() + (DEPLOY / "Dockerfile").read_text()
        used = set(re.findall(r"STREAMNB_\w+", text))
        assert used <= {option.envvar for option in options} | {TOKEN_VARIABLE}
        assert used >= {option.envvar for option in options if option.required}
