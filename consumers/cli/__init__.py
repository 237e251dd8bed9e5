"""The command line. Commands import what is heavy only when they run, so help is quick."""

import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence

import click

from streamnb.errors import SettingsError, StreamNBError

from .demo import demo
from .evaluate import evaluate
from .explain import explain
from .inspect import inspect
from .learn import learn
from .logs import TextFormat
from .merge import merge
from .predict import predict
from .replay import replay
from .run import run
from .send import send
from .serve import serve


@click.group(
    commands=[demo, run, serve, replay, send, learn, predict, evaluate, explain, inspect, merge],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="streamnb")
def cli() -> None:
    """An online naive Bayes classifier for Kafka.

    Any option can also come from a STREAMNB_* variable, or from a TOML file given with --config.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0, 2 for a wrong call, and 1 for any other failure."""
    log = logging.getLogger("streamnb")
    handler = logging.StreamHandler()
    handler.setFormatter(TextFormat())
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    # Nothing here multiplies matrices, and idle BLAS threads spin for a while after each import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Batches make many short-lived objects, and no cycles.
    sys.setswitchinterval(0.001)  # A thread between two kernels needs the GIL soon and briefly.
    warnings.showwarning = lambda message, *_, **__: log.warning("%s", message)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every terminal can show every character.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(cli.main(arguments, "streamnb", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "streamnb"
        log.error("%s See `%s --help`.", " ".join(error.format_message().split()), command)
        return 2
    except click.Abort:
        log.error("interrupted")
    except StreamNBError as error:
        log.error("%s", error)
        return 2 if isinstance(error, SettingsError) else 1
    except OSError as error:
        log.error("%s", error)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # No second error at exit.
    return 1
