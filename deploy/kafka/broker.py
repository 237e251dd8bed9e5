"""A throwaway single-node Apache Kafka on loopback, for tests, benchmarks and trying things out.

Run as a script, it serves 127.0.0.1:9092 until Ctrl-C. It needs Java 17, and Maven the first time.
"""

import argparse
import base64
import hashlib
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

HOST = "127.0.0.1"
POM = Path(__file__).with_name("pom.xml")
OLDEST_JAVA = 17
START_SECONDS = 120


class BrokerUnavailableError(RuntimeError):
    """This machine lacks a program that the broker needs."""


class BrokerFailedError(RuntimeError):
    """The broker could not be downloaded or started."""


class LocalBroker:
    """A context manager that runs a broker at `bootstrap`, and deletes its data afterwards."""

    def __init__(
        self,
        port: int | None = None,
        settings: Mapping[str, str] | None = None,
        cluster_id: str | None = None,
    ) -> None:
        """Brokers with one `cluster_id`, and `settings` to match, form one cluster."""
        free_port, controller_port = free_ports(2)
        self.bootstrap = f"{HOST}:{port or free_port}"
        self.controller = f"{HOST}:{controller_port}"
        self.settings = dict(settings or {})
        self._cluster_id = cluster_id or new_cluster_id()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        _require_java()
        self._java = ["java", "-Xmx512m", "-cp", str(jars_of(POM) / "*")]
        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kafka-")))
            self._config = folder / "server.properties"
            self._config.write_text(self._properties(folder / "data"))
            formatter = ["kafka.tools.StorageTool", "format", f"--cluster-id={self._cluster_id}"]
            _run(
                [*self._java, *formatter, "-c", str(self._config)],
                "Kafka could not format its storage",
            )
            self.start()
            cleanup.callback(self.kill)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def start(self) -> None:
        """Also after `kill`, on the same data."""
        log = self._config.with_name("broker.log")
        with log.open("wb") as output:
            command = [*self._java, "kafka.Kafka", str(self._config)]
            self.process = subprocess.Popen(command, stdout=output, stderr=output)
        try:
            self._wait_until_started(log)
        except BaseException:
            self.kill()
            raise

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _properties(self, data: Path) -> str:
        settings = {
            "process.roles": "broker,controller",
            "node.id": "1",
            "controller.quorum.voters": f"1@{self.controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.bootstrap},CONTROLLER://{self.controller}",
            "advertised.listeners": f"PLAINTEXT://{self.bootstrap}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "log.dirs": data.as_posix(),
            # One node cannot replicate.
            "offsets.topic.replication.factor": "1",
            "transaction.state.log.replication.factor": "1",
            "transaction.state.log.min.isr": "1",
            # These make a group's first join quick.
            "offsets.topic.num.partitions": "1",
            "transaction.state.log.num.partitions": "1",
            "group.initial.rebalance.delay.ms": "0",
            **self.settings,
        }
        return "".join(f"{name}={value}\n" for name, value in settings.items())

    def _wait_until_started(self, log: Path) -> None:
        deadline = time.monotonic() + START_SECONDS
        while "Kafka Server started" not in (text := log.read_text(errors="replace")):
            if "Address already in use" in text:
                raise BrokerFailedError(f"{self.bootstrap} is in use; pick another with --port")
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise BrokerFailedError(f"Kafka did not start. Its log ends:\n{text[-2000:]}")
            time.sleep(0.1)


def new_cluster_id() -> str:
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def _require_java() -> None:
    need = f"a local Kafka needs Java {OLDEST_JAVA} or later"
    if not shutil.which("java"):
        raise BrokerUnavailableError(f"{need}, and there is no `java` on the PATH")
    banner = subprocess.run(["java", "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(\d+)', banner)
    if not version or int(version[1]) < OLDEST_JAVA:
        raise BrokerUnavailableError(f"{need}; `java -version` says: {' '.join(banner.split())}")


def jars_of(pom: Path) -> Path:
    """The folder of jars for a pom.xml, downloaded on first use."""
    jars = POM.with_name("jars") / hashlib.sha256(pom.read_bytes()).hexdigest()[:12]
    if jars.is_dir():
        return jars
    maven = shutil.which("mvn")
    if not maven:
        raise BrokerUnavailableError("downloading Kafka needs Maven, and `mvn` is not on the PATH")
    print("Downloading Apache Kafka with Maven, once...", file=sys.stderr)
    jars.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=jars.parent) as scratch:
        partial = Path(scratch) / "jars"
        copy = ["dependency:copy-dependencies", "-DincludeScope=runtime"]
        _run(
            [maven, "-B", "-q", "-f", str(pom), *copy, f"-DoutputDirectory={partial}"],
            "Maven could not download Kafka",
        )
        try:
            partial.rename(jars)
        except OSError:
            if not jars.is_dir():  # Else another process has finished first.
                raise
    return jars


def _run(command: list[str], failure: str) -> None:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise BrokerFailedError(f"{failure}:\n{(result.stdout + result.stderr)[-2000:]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092)
    port = parser.parse_args().port
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), LocalBroker(port) as broker:
            print(f"Kafka is at {broker.bootstrap}. Ctrl-C stops it and deletes its data.")
            sys.stdout.flush()
            raise BrokerFailedError(f"Kafka stopped with status {broker.process.wait()}")
    except (BrokerUnavailableError, BrokerFailedError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
