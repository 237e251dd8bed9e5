"""What each path answers."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from importlib.resources import files
from typing import Any

import msgspec
from aiohttp import web

from streamnb.errors import ModelFullError, StreamNBError
from streamnb.models.base import Scores

from ..pipeline.predicting import Extras
from ..records import Record
from ..worker.timer import Allowance
from . import limits, requests
from .access import RefusalError
from .lanes import Lane
from .monitoring.metrics import CONTENT_TYPE, Metrics
from .monitoring.status import Status
from .monitoring.tally import Tally
from .monitoring.uncertain import Uncertain
from .service import STUCK_SECONDS, Service

log = logging.getLogger(__name__)

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

MAX_EVIDENCE = 100
LABEL_SECONDS = 20.0  # Within the time that a connection is given.

_PAGE_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}


def json_response(body: Any, status: int = 200) -> web.Response:
    encoded = body if isinstance(body, bytes) else msgspec.json.encode(body)
    return web.Response(body=encoded, status=status, content_type="application/json")


class Routes:
    def __init__(self, service: Service, extras: Extras) -> None:
        self._service, self._extras = service, extras
        self._tally, self._uncertain = Tally(), Uncertain()
        self.metrics = Metrics(service, self._tally)
        self.status = Status(service, self._tally)
        self._room = limits.Room()
        self._lanes = [Lane(name) for name in ("small", "large", "labels", "reports")]
        self._small, self._large, self._labels, self._reports = self._lanes
        service.live.observer = partial(self._observe, "kafka")
        service.live.batch_timer = self.metrics.batch_seconds.time

    def table(self) -> Iterator[web.RouteDef]:
        yield web.get("/healthz", self._health)
        yield web.get("/readyz", self._readiness)
        yield web.get("/metrics", _limited(limits.READ_RATE, self._metrics))
        yield web.post("/predict", _limited(limits.PREDICT_RATE, self._predict))
        yield web.post("/labels", _limited(limits.LABEL_RATE, self._label))
        yield web.get("/status", _limited(limits.READ_RATE, self._status))
        yield web.get("/uncertain/{key}", _limited(limits.READ_RATE, self._uncertain_record))
        for file in files(__package__).joinpath("page").iterdir():
            kind = _PAGE_TYPES[file.name.rpartition(".")[2]]
            path = "/" + file.name.removesuffix("index.html")
            yield web.get(path, partial(_constant, file.read_bytes(), kind))

    def close(self) -> None:
        for lane in self._lanes:
            lane.close()

    def _observe(
        self,
        source: str,
        records: Sequence[Record],
        origins: Sequence[str],
        scores: Scores,
        ready: bool,
    ) -> None:
        self._tally.add(source, scores, ready)
        self._uncertain.offer(records, origins, scores, ready)

    async def _health(self, _: web.Request) -> web.Response:
        if self._service.is_stuck:
            raise RefusalError(503, f"the loop has not turned for {STUCK_SECONDS:.0f} s")
        return json_response({"status": "ok"})

    async def _readiness(self, request: web.Request) -> web.Response:
        if not self._service.is_ready():
            raise RefusalError(503, "not caught up on labels yet")
        return await self._health(request)

    async def _metrics(self, _: web.Request) -> web.Response:
        return web.Response(body=self.metrics.render(), headers={"Content-Type": CONTENT_TYPE})

    async def _predict(self, request: web.Request) -> web.Response:
        explain = _number(request, "explain", MAX_EVIDENCE, self._extras.explain)
        observer = None if "trial" in request.query else partial(self._observe, "http")
        extras = self._extras._replace(explain=explain, observer=observer)
        if not self._service.is_ready():
            raise RefusalError(503, "not caught up on labels yet; try again soon")
        async with self._room.body_of(request) as body:
            is_large = len(body) > limits.SMALL_BODY_BYTES or (explain and requests.is_array(body))
            lane = self._large if is_large else self._small
            answer = await lane.run(partial(requests.predictions, self._service, body, extras))
        return json_response(answer.body, answer.status)

    async def _label(self, request: web.Request) -> web.Response:
        # No form can send this type, and no other site's script may without our consent.
        if request.content_type != "application/json":
            raise RefusalError(415, "send labels with Content-Type: application/json")
        async with self._room.body_of(request) as body:
            job = partial(self._store, body)
            try:
                answer = await asyncio.wait_for(self._labels.run(job), LABEL_SECONDS)
            except ModelFullError as error:
                raise RefusalError(507, str(error)) from None
            except (StreamNBError, TimeoutError) as error:
                cause = str(error) or f"no acknowledgement in {LABEL_SECONDS:.0f} s"
                log.warning("Labels from HTTP were not confirmed: %s", cause)
                raise RefusalError(503, f"not confirmed, so send them again: {cause}") from None
        return json_response(answer.body, answer.status)

    def _store(self, body: bytes) -> requests.Answer:
        answer, stored = requests.labels(self._service, body)
        self._uncertain.forget(stored)
        return answer

    async def _status(self, request: web.Request) -> web.Response:
        after = _number(request, "after", 10**12, 0)
        report = await self._reports.run(partial(self.status.report, after))
        return json_response(report | {"uncertain": self._uncertain.summaries()})

    async def _uncertain_record(self, request: web.Request) -> web.Response:
        if record := self._uncertain.record(request.match_info["key"]):
            return json_response(record)
        raise RefusalError(404, "that message has left the list")


def _limited(per_second: int, handler: Handler) -> Handler:
    allowance = Allowance(per_second)

    async def limited(request: web.Request) -> web.StreamResponse:
        if not allowance.left():
            raise RefusalError(429, f"over {per_second:,} requests a second; slow down")
        allowance.spend(1)
        return await handler(request)

    return limited


async def _constant(body: bytes, kind: str, _: web.Request) -> web.Response:
    return web.Response(body=body, content_type=kind, charset="utf-8")


def _number(request: web.Request, name: str, most: int, default: int) -> int:
    if (given := request.query.get(name)) is None:
        return default
    if not (given.isdecimal() and len(given) < 20 and int(given) <= most):
        raise RefusalError(400, f"{name} must be a whole number from 0 to {most}")
    return int(given)
