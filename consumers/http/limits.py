"""What keeps a slow or flooding client from taking the worker's time, memory or descriptors."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from .access import RefusalError

MAX_BODY_BYTES = 16 << 20
MAX_RECORDS = 100_000
SMALL_BODY_BYTES = 16 << 10  # Takes a few milliseconds at most, so it may go ahead of large ones.
MAX_EXPLAINED_BYTES = 512 << 10  # Explaining holds the model, and so the worker, far longer.
MAX_WAITING_BYTES = 64 << 20
MAX_CONNECTIONS = 256  # Well under the usual 1,024 descriptors, which checkpoints need too.
EXCHANGE_SECONDS = 30.0
PREDICT_RATE = 5000  # Requests a second.
LABEL_RATE = 1000
READ_RATE = 100


class Room:
    """The memory for large bodies that are being read or are waiting their turn."""

    def __init__(self) -> None:
        self._taken = 0

    @asynccontextmanager
    async def body_of(self, request: web.Request) -> AsyncIterator[bytes]:
        """A body of unknown length takes room as it arrives, since most of those are small."""
        body, held = bytearray(), 0
        try:
            held = self._grow(held, request.content_length or 0)
            async for chunk in request.content.iter_any():
                held = self._grow(held, len(body) + len(chunk))
                body += chunk
            whole = bytes(body)
            body.clear()
            yield whole
        finally:
            self._taken -= held

    def _grow(self, held: int, size: int) -> int:
        if size > MAX_BODY_BYTES:
            raise RefusalError(413, f"the body is over {MAX_BODY_BYTES >> 20} MiB; send less")
        if size <= max(held, SMALL_BODY_BYTES):
            return held
        if self._taken + size - held > MAX_WAITING_BYTES:
            raise RefusalError(429, "too many large requests are waiting; try again soon")
        self._taken += size - held
        return size


class Connections:
    """Ends those that dawdle. At the limit the stalest goes, so a health check always gets in."""

    def __init__(self, server: Callable[[], web.RequestHandler]) -> None:
        self._server = server
        self._since: dict[web.RequestHandler, float] = {}  # Stalest first.

    def accept(self) -> web.RequestHandler:
        handler = self._server()
        # A timer runs once the handler has its transport, without which it looks closed.
        asyncio.get_running_loop().call_later(0, self._admit, handler)
        return handler

    def _admit(self, new: web.RequestHandler) -> None:
        self.renew(new)
        if len(self._since) > MAX_CONNECTIONS:
            self._drop(lambda handler, _: handler.transport is None)
        if len(self._since) > MAX_CONNECTIONS:
            stalest = next(iter(self._since))
            self._drop(lambda handler, _: handler is stalest)

    def renew(self, handler: web.RequestHandler) -> None:
        self._since.pop(handler, None)
        self._since[handler] = time.monotonic()

    def sweep(self) -> None:
        limit = time.monotonic() - EXCHANGE_SECONDS
        self._drop(lambda _, since: since < limit)

    def _drop(self, chosen: Callable[[web.RequestHandler, float], bool]) -> None:
        for handler in [each for each, since in self._since.items() if chosen(each, since)]:
            del self._since[handler]
            if handler.transport:
                handler.transport.abort()
