"""A time limit on a call that may never return."""

import threading
from collections.abc import Callable
from concurrent.futures import Future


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
