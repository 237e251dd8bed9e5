"""Runs aiohttp on a thread of its own, with the checks that every request passes."""

import asyncio
import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from aiohttp import web

from streamnb.errors import StreamNBError

from ..pipeline.predicting import Extras
from .access import SAFETY_HEADERS, Access, RefusalError, is_loopback
from .limits import Connections
from .routes import Handler, Routes, json_response
from .service import Service
from .settings import HttpSettings

log = logging.getLogger(__name__)

# aiohttp quotes malformed requests in its log, and those may hold the token.
_SILENT = logging.Logger("silent", logging.CRITICAL + 1)
_TICK_SECONDS = 2.0
_DRAIN_SECONDS = 2.0
_ADVICE = {401: {"WWW-Authenticate": 'Basic realm="streamnb"'}, 429: {"Retry-After": "1"}}


@contextmanager
def serving(
    service: Service, settings: HttpSettings, extras: Extras | None = None
) -> Iterator[str]:
    """Answers requests during the block, and gives the page's address."""
    with _listen(settings) as listener, closing(Routes(service, extras or Extras())) as routes:
        host, port = listener.getsockname()[:2]
        access = Access(is_loopback(host), settings.token)
        server = _Server(routes, access)
        thread = threading.Thread(target=server.run, args=[listener], name="http", daemon=True)
        thread.start()
        url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        log.info("Listening on %s", url)
        if not access.on_loopback and not access.token:
            log.warning("Only health and metrics are open, as STREAMNB_HTTP_TOKEN is not set.")
        try:
            yield url
        finally:
            server.stop()
            thread.join()


def _listen(settings: HttpSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise StreamNBError(
            f"cannot listen on {settings.host}:{settings.port} "
            f"({str(error.strerror).partition(' (')[0]}); choose another --http address"
        ) from error


class _Server:
    def __init__(self, routes: Routes, access: Access) -> None:
        self._routes, self._access = routes, access
        self._loop, self._stopping = asyncio.new_event_loop(), asyncio.Event()

    def run(self, listener: socket.socket) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(listener))

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)

    async def _serve(self, listener: socket.socket) -> None:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            return await self._answer(request, handler)

        application = web.Application(middlewares=[guard])
        application.add_routes(self._routes.table())
        runner = web.AppRunner(
            application,
            logger=_SILENT,
            access_log=None,
            auto_decompress=False,
            handler_cancellation=True,  # Work that waits for a client who has left is dropped.
            shutdown_timeout=_DRAIN_SECONDS,
        )
        await runner.setup()
        assert runner.server
        self._connections = Connections(runner.server)
        # asyncio accepts a whole backlog at once, which must stay below the limit on connections.
        server = await self._loop.create_server(
            self._connections.accept, sock=listener, backlog=128
        )
        while not self._stopping.is_set():
            self._connections.sweep()
            self._routes.status.sample()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), _TICK_SECONDS)
        server.close()
        await runner.cleanup()

    async def _answer(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        started = time.perf_counter()
        self._connections.renew(request.protocol)
        resource = request.match_info.route.resource
        path = resource.canonical if resource else "other"
        try:
            self._access.check(request.method, request.path, request.headers)
            response = await handler(request)
        except RefusalError as refusal:
            response = json_response({"error": str(refusal)}, refusal.status)
        except web.HTTPException as error:
            response = json_response({"error": error.reason.lower()}, error.status)
            if allowed := error.headers.get("Allow"):
                response.headers["Allow"] = allowed
        except (ConnectionError, web.RequestPayloadError):
            response = json_response({"error": "the body is cut short or malformed"}, 400)
        except Exception:
            log.exception("A request to %s failed", path)
            response = json_response({"error": "an internal error; see the server's log"}, 500)
        response.headers.update(SAFETY_HEADERS | _ADVICE.get(response.status, {}))
        self._routes.metrics.note_request(path, response.status, time.perf_counter() - started)
        return response
