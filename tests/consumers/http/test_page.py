"""The page in a real browser."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from streamnb.consumers.kafka import connect

from ..support import PATIENCE, wait_until
from ..worker.rig import encoded
from .client import LABELS, TOKEN, http_worker, program

MARKUP = "<img src=x onerror=alert()><b>zorblat quux"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def test_a_moderator_corrects_the_model_through_a_broker(browser, broker, tmp_path):
    with http_worker(connect(broker.bootstrap), tmp_path, TOKEN) as (worker, topics, http):
        broker.write(topics.labeled, encoded(LABELS))
        wait_until(lambda: worker.counts.labels == len(LABELS))
        page, failures = browser.new_page(http_credentials={"username": "", "password": TOKEN}), []
        page.on("pageerror", lambda error: failures.append(error))
        page.on("console", lambda entry: entry.type == "error" and failures.append(entry.text))
        page.goto(http.url)
        expect(page.locator("#state")).to_have_text("Running")

        # Spans count characters, and each of these emoji is two units to JavaScript.
        page.fill("#message", "🦩🦩🦩 zzyzx 免费 prize")
        expect(page.locator("#verdict strong")).to_contain_text("spam")
        assert {"prize"} <= set(page.locator("#marked mark").all_inner_texts())

        page.fill("#message", MARKUP)
        expect(page.locator("#marked")).to_have_text(MARKUP)
        before = page.locator("#verdict bdi").inner_text()
        other = {"ham": "spam", "spam": "ham"}[before]
        messages = [{"id": 2**60 + 1, "text": MARKUP}, {"id": "b", "text": "龘靐齉"}]
        broker.write(topics.unlabeled, encoded(messages))
        rows = page.locator("#uncertain li")
        expect(rows).to_have_count(2)
        assert set(rows.locator(".text").all_inner_texts()) == {MARKUP, "龘靐齉"}
        assert page.locator("main img, .text *, #marked b").count() == 0

        rows.filter(has_text="zorblat").locator(f"button[value={other}]").click()
        expect(page.locator("#verdict bdi")).to_have_text(other)
        expect(rows).to_have_count(1)
        page.keyboard.press("2")
        expect(rows).to_have_count(0)
        stored = [json.loads(each.value()) for each in broker.read(topics.labeled)[len(LABELS) :]]
        assert stored == [messages[0] | {"label": other}, messages[1] | {"label": "spam"}]

        page.click("#language")
        expect(page.locator("#state")).to_have_text("运行中")
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert failures == []
    expect(page.locator("#state")).to_have_text("无响应")
    page.close()


def test_another_site_in_the_browser_gets_nothing(browser, serve):
    class OtherSite(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{client.url}"></iframe>'.encode())

    client, page = serve(), browser.new_page()
    with ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    script = """async ([url, body, type]) => (await Promise.allSettled([
        fetch(url + "status"),
        fetch(url + "labels", {method: "POST", body, mode: "no-cors"}),
        fetch(url + "labels", {method: "POST", body, headers: [["Content-Type", type]]}),
    ])).filter((outcome) => outcome.value?.ok).length"""
    assert page.evaluate(script, [client.url, json.dumps(LABELS[0]), "application/json"]) == 0
    assert page.frames[1].locator("#message").count() == 0
    assert client.metric("http_requests_total", code="403") == 4
    assert client.service.model.classes == []
    page.close()
