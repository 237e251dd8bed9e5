import base64
import gzip
import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from streamnb.consumers.http import limits, requests
from streamnb.consumers.http.settings import HttpSettings
from streamnb.consumers.worker.timer import Allowance
from streamnb.errors import SettingsError

from ..support import PATIENCE, wait_until
from .client import LABELS, TOKEN

OPEN = ["/healthz", "/readyz", "/metrics"]


def guarded(client, headers=None):
    """The statuses of all that needs a token."""
    replies = [client.get(path, headers) for path in ("/", "/page.js", "/status")]
    replies += [client.post(path, LABELS[0], headers) for path in ("/predict", "/labels")]
    return {reply.status for reply in replies}


def connected(client, first_bytes=b""):
    connection = socket.create_connection(("127.0.0.1", client.port), PATIENCE)
    connection.sendall(first_bytes)
    return connection


def was_closed(connection):
    with suppress(ConnectionError):
        return connection.recv(1) == b""
    return True


def post_head(length):
    return b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length


def test_addresses():
    hosts = {"80": "127.0.0.1", ":80": "127.0.0.1", "0.0.0.0:80": "0.0.0.0", "[::1]:80": "::1"}
    assert {given: HttpSettings.parse(given).host for given in hosts} == hosts
    for address, token in (("localhost", None), ("70000", None), ("80", "short"), ("80", "")):
        with pytest.raises(SettingsError):
            HttpSettings.parse(address, token)


def test_beyond_loopback_it_is_closed_without_a_token(serve):
    client = serve("0.0.0.0:0")
    assert {client.get(path, {"Host": "worker-0"}).status for path in OPEN} == {200}
    assert guarded(client) == guarded(client, {"Authorization": "Bearer "}) == {403}


@pytest.mark.parametrize("address", ["0", "0.0.0.0:0"])
def test_a_token_is_needed_wherever_one_is_set(serve, address):
    client = serve(address, TOKEN)
    assert {client.get(path).status for path in OPEN} == {200}
    for wrong in ("", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", TOKEN, "Basic !", "Bearer \xff"):
        assert guarded(client, {"Authorization": wrong}) == {401}
    assert client.service.model.classes == []
    password = base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    for right in (f"Bearer {TOKEN}", f"Basic {password}"):
        assert guarded(client, {"Authorization": right, "Host": "filter.example.com"}) == {200}
        assert guarded(client, {"Authorization": right, "Sec-Fetch-Site": "cross-site"}) == {403}


def test_another_site_can_neither_read_nor_teach(serve):
    client = serve()
    for headers in (
        {"Host": f"rebound.example.com:{client.port}"},
        {"Host": "localhost.example.com"},
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert guarded(client, headers) == {client.get("/metrics", headers).status} == {403}
    assert client.post("/labels", LABELS[0], {"Content-Type": "text/plain"}).status == 415
    assert client.service.model.classes == []
    assert guarded(client, {"Origin": client.url.rstrip("/")}) == {200}
    link = client.get("/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert link.status == 200
    assert "frame-ancestors 'none'" in link.headers["Content-Security-Policy"]


def test_a_malformed_request_does_not_put_the_token_in_the_log(serve, caplog):
    caplog.set_level(logging.DEBUG)
    client = serve("0", TOKEN)
    request = f"GET / HTTP/1.1\r\nAuthorization : Bearer {TOKEN}\r\n\r\n".encode()
    with connected(client, request) as connection:
        assert b" 400 " in connection.recv(100)
    assert TOKEN not in caplog.text


def test_sizes_are_limited(serve):
    client = serve()
    with connected(client, post_head(limits.MAX_BODY_BYTES + 1)) as connection:
        assert b" 413 " in connection.recv(100)
    assert client.ask("POST", "/predict", iter([b" " * (1 << 20)] * 17)).status == 413
    for count in (limits.MAX_RECORDS + 1, 8_000_000):
        assert client.post("/predict", b"[%b1]" % (b"1," * (count - 1))).status == 413
    packed = gzip.compress(b'{"text": "a"}')
    assert client.post("/predict", packed, {"Content-Encoding": "gzip"}).status == 400


def test_large_bodies_that_never_come_leave_room_for_small_ones(serve):
    client, large = serve(), [{"text": "a"}] * 5000
    with ExitStack() as opened:
        for _ in range(limits.MAX_WAITING_BYTES // limits.MAX_BODY_BYTES):
            opened.enter_context(connected(client, post_head(limits.MAX_BODY_BYTES)))
        client.get("/healthz")
        assert client.post("/predict", large).status == 429
        assert client.post("/predict", {"text": "a"}).status == 200
    wait_until(lambda: client.post("/predict", large).status == 200)


def test_small_bodies_of_unknown_length_take_no_room(serve):
    client = serve()
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
    with ExitStack() as opened:
        waiting = [opened.enter_context(connected(client, head)) for _ in range(8)]
        client.get("/healthz")
        for connection in waiting:
            connection.sendall(b'c\r\n{"text":"a"}\r\n0\r\n\r\n')
            assert b" 200 " in connection.recv(100)


def test_a_huge_record_is_predicted_but_not_explained(serve):
    client, huge = serve(), {"text": "a " * (limits.MAX_EXPLAINED_BYTES // 2)}
    for body in (huge, [{"text": "a"}, huge]):
        assert client.post("/predict?explain=5", body).status == 413
        assert client.post("/predict", body).status == 200


def test_a_large_array_holds_up_neither_health_nor_small_requests(serve, monkeypatch):
    client, payloads, others = serve(), requests._payloads, []

    def ask_meanwhile(body):
        if len(body) > limits.SMALL_BODY_BYTES:
            others.extend([client.get("/healthz"), client.post("/predict", {"text": "a"})])
        return payloads(body)

    monkeypatch.setattr(requests, "_payloads", ask_meanwhile)
    assert client.post("/predict", [{"text": "a"}] * 5000).status == 200
    assert [reply.status for reply in others] == [200, 200]


def test_idle_connections_give_way_and_slow_ones_are_ended(serve, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONNECTIONS", 8)
    client = serve()
    with ExitStack() as opened:
        slow = [opened.enter_context(connected(client, b"GET /he")) for _ in range(8)]
        assert client.get("/healthz").status == 200
        assert was_closed(slow[0])
        slow.append(opened.enter_context(connected(client, post_head(50) + b"{")))
        monkeypatch.setattr(limits, "EXCHANGE_SECONDS", 0)
        assert all(map(was_closed, slow))


def test_a_flood_is_refused_but_health_is_not(serve, monkeypatch):
    monkeypatch.setattr(limits, "PREDICT_RATE", 2)
    client = serve()
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: client.post("/predict", {"text": "a"}), range(100)))
    assert {reply.status for reply in replies} == {200, 429}
    assert client.get("/healthz").status == 200


def test_a_rate_recovers_with_time():
    now = [0.0]
    allowance = Allowance(2, 1, lambda: now[0])
    for wait, allowed in ((100, 2), (0.5, 1)):
        now[0] += wait
        assert allowance.left() == allowed
        allowance.spend(allowed)
        assert allowance.left() == 0
