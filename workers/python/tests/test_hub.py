"""Requests to the hub: proxies, limits and Retry-After."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import httpx
import pytest

from convoke_worker.hub import HubError, ask, is_loopback, new_client


@contextmanager
def listening(heard: list[str]) -> Iterator[str]:
    """A server on loopback that answers anything by itself, whether it is asked as a hub or as a proxy."""

    class Handler(BaseHTTPRequestHandler):
        def do_DELETE(self) -> None:
            heard.append(self.path)
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_takes_the_proxy_except_to_loopback(monkeypatch: pytest.MonkeyPatch) -> None:
    at_proxy: list[str] = []
    at_hub: list[str] = []

    async def call(*urls: str) -> None:
        async with new_client() as http:
            for url in urls:
                await ask(http, url, "t", None)

    with listening(at_proxy) as proxy, listening(at_hub) as hub:
        for name in ("no_proxy", "NO_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy)
        asyncio.run(call("http://hub.test/far", f"{hub}/near"))
    assert (at_proxy, at_hub) == (["http://hub.test/far"], ["/near"])


@pytest.mark.parametrize("host", ["127.0.1.1", "127.255.0.9", "::1", "0.0.0.0", "localhost.", "a.localhost"])
def test_knows_every_name_for_loopback(host: str) -> None:
    assert is_loopback(host)


@pytest.mark.parametrize("host", ["128.0.0.1", "127.0.0.1.test", "notlocalhost", "localhost.test"])
def test_takes_no_other_host_for_loopback(host: str) -> None:
    assert not is_loopback(host)


def error_after(response: httpx.Response, **options: Any) -> HubError:
    http = httpx.AsyncClient(transport=httpx.MockTransport(lambda _: response))
    with pytest.raises(HubError) as raised:
        asyncio.run(ask(http, "http://hub.test", "t", {}, **options))
    return raised.value


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("120", 120),
        ("999999", 3600),
        ("Sun, 06 Nov 1994 08:50:07 GMT", 30),
        ("Sun Nov  6 08:50:07 1994", 30),
        ("Sat, 05 Nov 1994 08:50:07 GMT", 0),
        ("-5", 0),
        ("soon", 0),
    ],
)
def test_reads_and_bounds_retry_after(text: str, seconds: int) -> None:
    headers = {"retry-after": text, "date": "Sun, 06 Nov 1994 08:49:37 GMT"}
    assert error_after(httpx.Response(429, headers=headers)).retry_after == seconds


async def endless(size: int, pause: float) -> AsyncIterator[bytes]:
    while True:
        yield b" " * size
        await asyncio.sleep(pause)


def test_stops_reading_a_reply_that_never_ends() -> None:
    assert "over the limit" in str(error_after(httpx.Response(200, content=endless(2**20, 0))))


def test_gives_up_on_a_reply_that_trickles() -> None:
    assert error_after(httpx.Response(200, content=endless(1, 0.001)), within=0.05).is_passing
