import logging
import shlex
import shutil
import sys
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any

import click

from .http_options import http_options, http_settings
from .kafka_options import client_options, open_cluster
from .options import config_option, option

_NEXT_STEPS = """
Now try your own file, with one {{"text": "...", "label": "..."}} a line:

   {program} evaluate yours.jsonl
   {program} learn yours.jsonl --state model
   {program} predict --state model --text "Claim your free prize"

Or watch a live stream in your browser, and label it, at http://127.0.0.1:8080/

   {program} demo --http 8080
"""


@click.command()
@option("--bootstrap", metavar="HOST:PORT", help="Go through this broker, on new topics.")
@http_options("Keep a stream flowing instead, and serve its live page here.")
@client_options
@config_option
def demo(**options: Any) -> None:
    """Watch the worker learn, filter, stop and resume, on bundled messages."""
    from ..demo.stage import Stage
    from ..demo.story import tell
    from ..demo.stream import flow
    from ..kafka.memory import MemoryCluster

    bootstrap, memory = options["bootstrap"], MemoryCluster()
    http = http_settings(options)
    with ExitStack() as opened:
        worker_log = logging.getLogger("streamnb.consumers")
        opened.callback(worker_log.setLevel, worker_log.level)
        worker_log.setLevel(logging.ERROR)  # The story tells what the log would.
        stage = Stage(lambda: open_cluster(options) if bootstrap else nullcontext(memory), opened)
        where = f"Kafka at {bootstrap}" if bootstrap else "an in-memory stand-in for Kafka"
        _say(f"This demo runs the real worker on {where}.")
        if http:
            with suppress(KeyboardInterrupt):
                flow(stage, http, _say)
        else:
            tell(stage, _say)
    if bootstrap:
        _say(f"\nThe topics {stage.prefix}.* are still on the broker, to read or delete.")
    if not http:
        _say(_NEXT_STEPS.format(program=_program()))


def _say(text: str) -> None:
    encoding = sys.stdout.encoding  # Not every terminal can show Chinese.
    click.echo(text.encode(encoding, "replace").decode(encoding))


def _program() -> str:
    """How to start this same installation from the user's shell."""
    script, on_path = Path(sys.argv[0]), shutil.which("streamnb")
    if script.stem != "streamnb":
        return shlex.join([sys.executable, "-m", "streamnb.consumers"])
    if on_path and Path(on_path).resolve().parent == script.resolve().parent:
        return "streamnb"
    return shlex.quote(sys.argv[0])
