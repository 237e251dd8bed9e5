"""HTTP load, with little enough work a request to share two cores with the server."""

import asyncio
import json
import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection

HOST = "127.0.0.1"

_CONNECTIONS = 32


def get(port: int, path: str) -> tuple[int, bytes]:
    with closing(HTTPConnection(HOST, port, timeout=30)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()


async def _predict(stream: tuple[asyncio.StreamReader, asyncio.StreamWriter], body: bytes) -> None:
    reader, writer = stream
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body)
    writer.write(head + body)
    head = await reader.readuntil(b"\r\n\r\n")
    answer = await reader.readexactly(int(re.search(rb"Content-Length: (\d+)", head)[1]))
    if b'"probability":0' not in answer and b'"probability":1' not in answer:
        raise SystemExit(f"POST /predict answered {answer[:200]!r}")


async def latencies(port: int, bodies: Sequence[bytes], rate: int, seconds: float) -> list[float]:
    """Each is timed from when it was due, so a stall counts against all that it delays."""
    found: list[float] = []
    streams = [await asyncio.open_connection(HOST, port) for _ in range(_CONNECTIONS)]
    start = time.perf_counter()

    async def client(first: int) -> None:
        for number in range(first, round(rate * seconds), _CONNECTIONS):
            due = start + number / rate
            await asyncio.sleep(due - time.perf_counter())
            await _predict(streams[first], bodies[number % len(bodies)])
            found.append(time.perf_counter() - due)
        streams[first][1].close()

    await asyncio.gather(*map(client, range(_CONNECTIONS)))
    return found


async def requests_a_second(port: int, body: bytes, seconds: float) -> float:
    """One client, which waits for each answer."""
    stream, start = await asyncio.open_connection(HOST, port), time.perf_counter()
    count = 0
    while (elapsed := time.perf_counter() - start) < seconds:
        await _predict(stream, body)
        count += 1
    stream[1].close()
    return count / elapsed


@contextmanager
def onlooker(port: int) -> Iterator[set[str]]:
    """Makes the page's requests, and scrapes, every second. Gives the paths that answered."""
    stopping, answered = threading.Event(), set()

    def look() -> None:
        while not stopping.wait(1 if answered else 0.1):
            with suppress(ConnectionError):
                uncertain = json.loads(get(port, "/status")[1])["uncertain"]
                paths = {f"/uncertain/{each['key']}" for each in uncertain} - answered
                answered.update(p for p in {"/metrics", *paths} if get(port, p)[0] == 200)

    thread = threading.Thread(target=look)
    thread.start()
    try:
        yield answered
    finally:
        stopping.set()
        thread.join()
