"""A program's steady rate, read from the growth of its output topic."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import psutil

from ..report import Speed

WARM_UP_SHARE = 0.2

_SAMPLE_SECONDS = 0.025
_SILENCE_SECONDS = 180  # Long enough to compile kernels, or for river to learn a data set.


class Sample(NamedTuple):
    records: int
    wall: float
    cpu: float


def watch(
    command: Sequence[str], written: Callable[[], int], total: int, seconds: float
) -> list[Sample]:
    """Run a program until it has written `total` records, or has been writing for `seconds`."""
    samples = [Sample(0, time.perf_counter(), 0)]
    with tempfile.TemporaryFile("w+") as log, psutil.Popen(command, stderr=log) as process:
        try:
            while samples[-1].records < total:
                if len(samples) > 1 and samples[-1].wall - samples[1].wall > seconds:
                    break
                time.sleep(_SAMPLE_SECONDS)
                silence = time.perf_counter() - samples[-1].wall
                if process.poll() is not None or silence > _SILENCE_SECONDS:
                    log.seek(0)
                    raise SystemExit(f"{subprocess.list2cmdline(command)} stopped:\n{log.read()}")
                if (records := written()) > samples[-1].records:
                    cpu = process.cpu_times()
                    samples.append(Sample(records, time.perf_counter(), cpu.user + cpu.system))
        finally:
            if process.poll() is None:
                process.kill()
    return samples[1:]


def steady_speed(samples: Sequence[Sample]) -> Speed | None:
    """The slope after the warm-up. A fitted line is not misled by output that comes in bursts."""
    # The last sample is late if the input ran out, so it never counts.
    steady = [s for s in samples[:-1] if s.records >= WARM_UP_SHARE * samples[-1].records]
    if len(steady) < 3 or steady[0].cpu == steady[-1].cpu:
        return None
    records, wall, cpu = np.array(steady).T
    return Speed(1 / np.polyfit(records, wall, 1)[0], 1 / np.polyfit(records, cpu, 1)[0])
