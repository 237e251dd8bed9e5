"""Workers as processes."""

import signal
import subprocess
import sys
from pathlib import Path

from ..consumers.support import PATIENCE

SESSION_SECONDS = 3
_PROPERTIES = {
    "session.timeout.ms": SESSION_SECONDS * 1000,
    "heartbeat.interval.ms": 300,
    "transaction.timeout.ms": 6000,
    "reconnect.backoff.max.ms": 500,
}


class Process:
    """One worker and its state folder, through any number of lives."""

    def __init__(self, folder, name, program, options):
        self.state, self.log = folder / name, folder / f"{name}.log"
        properties = [f"-X{key}={value}" for key, value in _PROPERTIES.items()]
        self._command = [
            sys.executable,
            "-Xfaulthandler",
            "-m",
            *program,
            "run",
            *options,
            *properties,
        ]
        self._command += ["--state", str(self.state), "--checkpoint-every", "1"]
        self._process = None

    def start(self):
        with self.log.open("a") as log:
            print("--- started", file=log, flush=True)
            self._log_start = log.tell()
            self._process = subprocess.Popen(
                self._command, stderr=log, cwd=Path(__file__).parents[2]
            )

    def check_alive(self):
        assert self._process.poll() is None, f"a worker died:\n{self.log.read_text()[-3000:]}"

    @property
    def has_caught_up(self):
        return b"Caught up at" in self.log.read_bytes()[self._log_start :]

    @property
    def member_name(self):
        return (self.state / "member-name").read_text()

    def signal(self, number):
        self._process.send_signal(number)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def stop(self):
        self.signal(signal.SIGTERM)
        status = self._process.wait(PATIENCE)
        assert status == 0, f"a worker exited with {status}:\n{self.log.read_text()[-3000:]}"
