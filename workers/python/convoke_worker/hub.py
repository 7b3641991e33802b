"""Requests to the hub."""

import asyncio
import json
import logging
import re
import secrets
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from typing import Any

import httpx

from .protocol import MAX_BYTES, Callback

log = logging.getLogger("convoke_worker")

LONGEST_WAIT = 3600
# A delegated run's outcome holds an output of up to the usual limit, and more around it.
MAX_REPLY_BYTES = 4 * MAX_BYTES
# Long waits for delegated work must not keep a heartbeat from a connection.
LIMITS = httpx.Limits(max_connections=None)


def new_client() -> httpx.AsyncClient:
    """It takes the proxy that the environment names, except to this machine, which a proxy cannot reach."""
    return httpx.AsyncClient(transport=Routes())


class Routes(httpx.AsyncBaseTransport):
    """httpx's own exceptions to a proxy are single hosts, and loopback is a whole range."""

    def __init__(self) -> None:
        self._direct = httpx.AsyncHTTPTransport(limits=LIMITS)
        self._by_environment = httpx.AsyncClient(limits=LIMITS)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if is_loopback(request.url.host):
            return await self._direct.handle_async_request(request)
        return await self._by_environment.send(request, stream=True)

    async def aclose(self) -> None:
        await self._direct.aclose()
        await self._by_environment.aclose()


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return f".{host}".removesuffix(".").endswith(".localhost")
    return address.is_loopback or address.is_unspecified


class HubError(Exception):
    """The hub said no, or, with a status of 0, said nothing."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        self.is_passing = status in (0, 429) or status >= 500


async def ask(http: httpx.AsyncClient, url: str, token: str, body: Any, within: float = 45) -> Any:
    """Posts the body. Without one, it deletes."""
    method = "DELETE" if body is None else "POST"
    headers = {"authorization": f"Bearer {token}"}
    try:
        # httpx's own timeout is for each read, so a reply that trickles would never meet it.
        async with (
            asyncio.timeout(within),
            http.stream(method, url, json=body, headers=headers, timeout=None) as response,
        ):
            content = await read(response)
    except (httpx.HTTPError, TimeoutError) as error:
        raise HubError(0, f"The hub cannot be reached: {error!r}") from error
    # A proxy in between may answer in its own words.
    try:
        reply = json.loads(content)
    except ValueError:
        reply = {}
    if response.is_success:
        return reply
    status, wait = response.status_code, retry_after(response.headers)
    match reply:
        case {"error": {"message": str(message)}}:
            raise HubError(status, message, wait)
    raise HubError(status, f"The hub answered HTTP {status}.", wait)


async def read(response: httpx.Response) -> bytearray:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise HubError(response.status_code, "The hub's reply is over the limit of 40 MB.")
    return content


def retry_after(headers: httpx.Headers) -> float:
    """The seconds that a reply asks for, up to an hour. It is 0 if it does not say, or says nonsense."""
    text = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return min(float(text), LONGEST_WAIT)
    # A date is on the server's clock, which may differ from ours.
    now = instant(headers.get("date", "")) or datetime.now(UTC)
    return min(max(((instant(text) or now) - now).total_seconds(), 0), LONGEST_WAIT)


def instant(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except ValueError:
        return None
    return date.replace(tzinfo=date.tzinfo or UTC)


async def insist(http: httpx.AsyncClient, url: str, callback: Callback, body: Any) -> Any:
    """Tries again for as long as the trouble may pass, up to the task's deadline."""
    pause = 0.25
    while True:
        try:
            return await ask(http, url, callback.token, body)
        except HubError as error:
            wait = max(pause, error.retry_after)
            if not error.is_passing or datetime.now(UTC) + timedelta(seconds=wait) > callback.deadline:
                raise
        await asyncio.sleep(wait)
        pause = min(pause * 2, 30)


class Membership:
    """One replica's place in the registry."""

    def __init__(self, http: httpx.AsyncClient, hub: str, key: str, registration: dict[str, Any]) -> None:
        self._http = http
        self._agents = hub.rstrip("/") + "/v1/agents"
        self._key = key
        self._replica = {"replica": secrets.token_hex(8)}
        self._registration: dict[str, Any] = registration | self._replica
        self._own = "/" + registration["contract"]["name"]
        self._draining = False

    async def join(self) -> None:
        """A hub that is down is waited for. One that says no is an error."""
        try:
            await self._send("", self._registration)
        except HubError as error:
            if not error.is_passing:
                raise
            log.warning("%s", error)

    async def keep_beating(self) -> None:
        while True:
            await asyncio.sleep(self._registration["heartbeat_ms"] / 1000)
            if await self._tell(f"{self._own}/heartbeat", self._replica) == 404 and not self._draining:
                await self._tell("", self._registration)

    async def drain(self) -> None:
        self._draining = True
        await self._tell(f"{self._own}/drain", self._replica)

    async def leave(self) -> None:
        await self._tell(f"{self._own}?replica={self._replica['replica']}", None)

    async def _send(self, path: str, body: Any) -> None:
        await ask(self._http, self._agents + path, self._key, body, within=5)

    async def _tell(self, path: str, body: Any) -> int | None:
        """Logs a failure, and gives its status."""
        try:
            await self._send(path, body)
        except HubError as error:
            log.warning("%s", error)
            return error.status
        return None
