"""The HTTP side of a worker, and its life from joining to leaving."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from .agent import Agent, faults_in
from .desk import Desk
from .hub import Membership, new_client
from .protocol import MAX_BYTES, MESSAGE
from .signature import SECRET, is_signed, new_secret


class DrainingServer(uvicorn.Server):
    """Drains before it stops listening, so that a cancel still arrives and no request outlasts the grace."""

    def __init__(self, app: FastAPI, drain: Callable[[], Awaitable[None]]) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning"))
        self._drain = drain

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._drain()
        await super().shutdown(sockets)


class Worker:
    """Serves one agent. Call `serve`, or give `app` to any ASGI server. Times are in seconds.

    With `hub` and `key` it registers, at `url`. With only `secret`, it waits for a config's `remote()`.
    """

    def __init__(
        self,
        agent: Agent[Any, Any],
        *,
        hub: str | None = None,
        key: str | None = None,
        secret: str | None = None,
        url: str | None = None,
        answer_within: float = 2,
        heartbeat: float = 10,
        capacity: int = 64,
        grace: float = 30,
    ) -> None:
        if hub and not key:
            raise ValueError('The worker needs "key". Make one with: convoke key create --role agent')
        if not hub and not secret:
            raise ValueError('The worker needs "hub" to register with, or the "secret" of its remote().')
        if secret is not None and not SECRET.fullmatch(secret):
            raise ValueError('The "secret" must be whsec_ and then 24 to 64 random bytes in base64.')
        self._agent, self._hub, self._key, self._url = agent, hub, key, url
        self._secret = secret or new_secret()
        self._heartbeat, self._grace = heartbeat, grace
        self._http = new_client()
        self._desk = Desk(agent, self._http, answer_within, capacity)
        # What is left to do on the way out. Closing it a second time does nothing.
        self._parting = AsyncExitStack()
        self.app = FastAPI(lifespan=self._lifespan, openapi_url=None)
        self.app.post("/")(self._receive)

    def serve(self, host: str = "127.0.0.1", port: int = 0) -> None:
        """Runs until SIGTERM or Ctrl-C, then drains. Port 0 takes a free one."""
        with socket.create_server((host, port)) as listener:
            self._url = self._url or f"http://{host}:{listener.getsockname()[1]}"
            server = DrainingServer(self.app, self._parting.aclose)
            server.run([listener])
        if not server.started:
            raise SystemExit(1)

    async def _receive(self, request: Request) -> JSONResponse:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BYTES:
                raise HTTPException(413, "The message is over the limit of 10 MB.")
        if not is_signed(self._secret, request.headers, bytes(body), time.time()):
            raise HTTPException(401, "The signature is missing, wrong or over five minutes old.")
        try:
            message = MESSAGE.validate_json(body)
        except ValidationError as error:
            raise HTTPException(400, f"The message is not valid: {faults_in(error)}") from error
        return JSONResponse(await self._desk.answer(message))

    @asynccontextmanager
    async def _lifespan(self, _: FastAPI) -> AsyncIterator[None]:
        async with self._http, self._parting:
            if self._hub and self._key:
                await self._join(self._hub, self._key)
            else:
                self._parting.push_async_callback(self._desk.drain, self._grace)
            yield

    async def _join(self, hub: str, key: str) -> None:
        if not self._url:
            raise ValueError('The worker needs "url": where the hub can reach it.')
        registration = {
            "url": self._url,
            "secret": self._secret,
            "heartbeat_ms": round(self._heartbeat * 1000),
            "contract": self._agent.contract(),
        }
        membership = Membership(self._http, hub, key, registration)
        await membership.join()
        beating = asyncio.create_task(membership.keep_beating())

        @self._parting.push_async_callback
        async def leave() -> None:
            await asyncio.gather(membership.drain(), self._desk.drain(self._grace))
            beating.cancel()
            await membership.leave()
