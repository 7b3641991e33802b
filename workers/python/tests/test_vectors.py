"""Plays protocol/vectors.json, as the TypeScript worker's tests do."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx
import pytest
import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from convoke_worker import Agent, Bid, Refused, Task, Unavailable, Worker
from convoke_worker.signature import is_signed, signature_of

VECTORS = json.loads((Path(__file__).parents[3] / "protocol" / "vectors.json").read_text("utf-8"))


class Terms(BaseModel):
    a: int
    b: int
    act: str | None = None


class Sum(BaseModel):
    sum: int
    key: str
    calls: int


class Adder:
    def __init__(self) -> None:
        self.calls = 0
        self.released = asyncio.Event()
        self.stopped = asyncio.Event()

    async def run(self, terms: Terms, task: Task) -> Sum:
        self.calls += 1
        total = terms.a + terms.b
        match terms.act:
            case "refuse":
                raise Refused("too-big", "Too big.")
            case "unavailable":
                raise Unavailable("Not now.")
            case "crash":
                raise ZeroDivisionError
            case "delegate":
                total = await task.delegate("doubler", total)
            case "hold":
                try:
                    await self.released.wait()
                except asyncio.CancelledError:
                    self.stopped.set()
                    raise
        return Sum(sum=total, key=task.message.idempotency_key, calls=self.calls)

    async def bid(self, _: Any) -> Bid:
        return Bid(confidence=0.9, cost=2)


@asynccontextmanager
async def serving(app: FastAPI) -> AsyncIterator[str]:
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="error"))
    running = asyncio.create_task(server.serve())
    while not server.started:  # noqa: ASYNC110 (uvicorn has no event for it)
        await asyncio.sleep(0.01)
    try:
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        server.should_exit = True
        await running


async def play(steps: list[dict[str, Any]]) -> None:
    adder = Adder()
    agent = Agent(name="adder", description="Adds.", input=Terms, output=Sum, run=adder.run, bid=adder.bid)
    worker = Worker(agent, secret=VECTORS["secret"], answer_within=0.3, grace=0.1)
    script = [one for step in steps for one in step.get("hub", [])]
    heard: asyncio.Queue[tuple[str, str, Any]] = asyncio.Queue()
    hub = FastAPI()

    @hub.post("/{path}")
    async def hear(request: Request) -> JSONResponse:
        heard.put_nowait((request.url.path, request.headers["authorization"], await request.json()))
        line = script.pop(0)
        return JSONResponse(line["answer"], line["status"])

    async with serving(hub) as hub_url, serving(worker.app) as url, httpx.AsyncClient() as http:
        for step in steps:
            if "send" in step:
                body = json.dumps(VECTORS["task"] | step["send"]).replace("HUB", hub_url).encode()
                now = str(int(time.time()))
                signature = signature_of(step.get("secret", VECTORS["secret"]), "m", now, body)
                headers = {"webhook-id": "m", "webhook-timestamp": now, "webhook-signature": signature}
                response = await http.post(url, content=body, headers=headers)
                assert response.status_code == step.get("status", 200)
                assert step.get("reply", {}).items() <= response.json().items()
            if step.get("release"):
                adder.released.set()
            if step.get("stopped"):
                await adder.stopped.wait()
            for expected in step.get("hub", []):
                path, authorization, sent = await heard.get()
                assert (path, authorization) == (expected["path"], "Bearer token-1")
                assert expected["body"].items() <= sent.items()
    assert heard.empty()


@pytest.mark.parametrize("vector", VECTORS["signatures"], ids=lambda vector: vector["name"])
def test_signature(vector: dict[str, Any]) -> None:
    verdict = is_signed(VECTORS["secret"], vector["headers"], vector["body"].encode(), vector["now"])
    assert verdict == vector["valid"]


@pytest.mark.parametrize("vector", VECTORS["exchanges"], ids=lambda vector: vector["name"])
def test_exchange(vector: dict[str, Any]) -> None:
    asyncio.run(asyncio.wait_for(play(vector["steps"]), 30))
