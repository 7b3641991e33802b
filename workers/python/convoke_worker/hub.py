"""Requests to the hub."""

import asyncio
import logging
import secrets
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx

from .protocol import Callback

log = logging.getLogger("convoke_worker")


class HubError(Exception):
    """The hub said no, or, with a status of 0, said nothing."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.is_passing = status in (0, 429) or status >= 500


async def ask(http: httpx.AsyncClient, url: str, token: str, body: Any, within: float = 45) -> Any:
    """Posts the body. Without one, it deletes."""
    method = "DELETE" if body is None else "POST"
    headers = {"authorization": f"Bearer {token}"}
    try:
        response = await http.request(method, url, json=body, headers=headers, timeout=within)
    except httpx.HTTPError as error:
        raise HubError(0, f"The hub cannot be reached: {error!r}") from error
    # A proxy in between may answer in its own words.
    try:
        reply = response.json()
    except ValueError:
        reply = {}
    if response.is_success:
        return reply
    match reply:
        case {"error": {"message": str(message)}}:
            raise HubError(response.status_code, message)
    raise HubError(response.status_code, f"The hub answered HTTP {response.status_code}.")


async def insist(http: httpx.AsyncClient, url: str, callback: Callback, body: Any) -> Any:
    """Tries again for as long as the trouble may pass, up to the task's deadline."""
    pause = 0.25
    while True:
        try:
            return await ask(http, url, callback.token, body)
        except HubError as error:
            if not error.is_passing or datetime.now(UTC) + timedelta(seconds=pause) > callback.deadline:
                raise
        await asyncio.sleep(pause)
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
