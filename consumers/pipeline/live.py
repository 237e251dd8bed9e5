"""A model that one thread teaches while others ask it."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from streamnb.models.base import Model

from .predicting import Observer


class Live:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        """Held to change the model and its version together, and by other threads to use them."""
        self.model: Model | None = None
        self.version = ""
        self.turned_at = time.monotonic()
        """When the teaching thread last went round its loop."""
        self.observer: Observer | None = None
        self.batch_timer: Callable[[], AbstractContextManager[object]] = nullcontext

    def open(self, model: Model, version: str) -> None:
        with self.lock:
            self.model, self.version = model, version

    def turn(self) -> None:
        self.turned_at = time.monotonic()
