"""Time limits: on a call that may never return, and on one that may need asking again."""

import functools
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar, cast

from .errors import UnreachableError

Method = TypeVar("Method", bound=Callable[..., Any])


class HasTimeout(Protocol):
    timeout: float


def call_within(seconds: float, call: Callable[[], object]) -> None:
    """Raises TimeoutError, and leaves the call behind on its thread, if it takes longer."""
    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    outcome.result(seconds)


def patient(question: Method) -> Method:
    """Repeat a cluster's question until its timeout. A new topic has no leader for a moment, and
    a new broker no group coordinator, and both say so at once."""

    @functools.wraps(question)
    def ask(cluster: HasTimeout, *arguments: Any) -> Any:
        deadline = time.monotonic() + cluster.timeout
        while True:
            try:
                return question(cluster, *arguments)
            except UnreachableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    return cast(Method, ask)
