"""What the vectors cannot say in every language: results that cannot be sent, shutdowns and odd replies."""

import asyncio
import json
import socket
import sys
import time
from collections.abc import Awaitable, Callable
from datetime import date
from pathlib import Path
from typing import Any

import httpx
import pytest
from pydantic import BaseModel
from test_vectors import VECTORS

from convoke_worker import Agent, Answer, Task
from convoke_worker.desk import Desk
from convoke_worker.hub import Membership
from convoke_worker.protocol import MAX_BYTES, MESSAGE, Message
from convoke_worker.signature import signature_of

FAR = "2999-01-01T00:00:00Z"
CALLBACK = {"url": "http://hub.test/result", "delegate_url": "http://hub.test/runs", "token": "t"}
TASK = VECTORS["task"] | {"deadline": FAR, "callback": CALLBACK | {"deadline": FAR}}


class Stay(BaseModel, strict=True):
    day: date


class Bench:
    """A desk, and a stand-in for its hub that keeps what it hears."""

    def __init__(self, run: Callable[[Any, Task], Awaitable[Any]], takes: Any = Any) -> None:
        self.heard: list[Any] = []
        self.status = 200
        agent: Agent[Any, Any] = Agent(name="adder", description="Adds.", input=takes, output=object, run=run)
        self.desk = Desk(agent, httpx.AsyncClient(transport=httpx.MockTransport(self._hear)), 0.01, 4)

    def _hear(self, request: httpx.Request) -> httpx.Response:
        self.heard.append(json.loads(request.content))
        status, self.status = self.status, 200
        return httpx.Response(status, json={"status": "done", "output": None})


def message(**fields: Any) -> Message:
    return MESSAGE.validate_python(TASK | fields)


def check(scene: Awaitable[None]) -> None:
    asyncio.run(asyncio.wait_for(scene, 30))


def cancelled_inside() -> None:
    raise asyncio.CancelledError


async def for_ever(*_: Any) -> None:
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: "\ud800", "surrogate"),
        (lambda: "x" * MAX_BYTES, "10 MB"),
        (lambda: Answer(1, confidence=85), "from 0 to 1"),
        (lambda: Answer(1, summary=5), "must be text"),  # type: ignore[arg-type]
        (cancelled_inside, "stopped"),
    ],
)
def test_a_result_that_cannot_be_sent_is_called_back_as_a_failure(make: Callable[[], Any], why: str) -> None:
    async def scene() -> None:
        accepted = asyncio.Event()

        async def run(*_: Any) -> Any:
            await accepted.wait()
            return make()

        bench = Bench(run)
        assert (await bench.desk.answer(message()))["status"] == "accepted"
        accepted.set()
        await bench.desk.drain(20)
        assert [one["status"] for one in bench.heard] == ["failed"]
        assert why in bench.heard[0]["message"]

    check(scene())


def test_a_number_that_json_lacks_fails_the_task() -> None:
    async def run(*_: Any) -> float:
        return float("nan")

    async def scene() -> None:
        agent = Agent(name="adder", description="Adds.", input=object, output=float, run=run)
        reply = await Desk(agent, httpx.AsyncClient(), 1, 1).answer(message(callback=None))
        assert (reply["status"], "not JSON" in reply["message"]) == ("failed", True)

    check(scene())


@pytest.mark.parametrize(("cancelled", "told"), [(False, ["failed"]), (True, [])])
def test_the_hub_hears_of_stopped_work_unless_it_cancelled_it(cancelled: bool, told: list[str]) -> None:
    async def scene() -> None:
        bench = Bench(for_ever)
        await bench.desk.answer(message())
        if cancelled:
            await bench.desk.answer(message(kind="cancel"))
        await bench.desk.drain(0)
        assert [one["status"] for one in bench.heard] == told

    check(scene())


def test_a_result_that_is_still_owed_is_sent_once_more_on_the_way_out() -> None:
    async def scene() -> None:
        accepted = asyncio.Event()
        bench = Bench(lambda *_: accepted.wait())
        bench.status = 503
        await bench.desk.answer(message())
        accepted.set()
        while not bench.heard:  # noqa: ASYNC110
            await asyncio.sleep(0)
        await bench.desk.drain(0)
        assert [one["status"] for one in bench.heard] == ["done", "done"]

    check(scene())


def test_a_strict_model_can_be_taken_and_handed_on() -> None:
    async def scene() -> None:
        bench = Bench(lambda stay, task: task.delegate("hotel", stay), Stay)
        await bench.desk.answer(message(input={"day": "2030-05-01"}))
        await bench.desk.drain(20)
        assert bench.heard[:1] == [{"name": "hotel", "input": {"day": "2030-05-01"}}]

    check(scene())


@pytest.mark.parametrize("body", ['{"error": "Bad gateway"}', "[]", "<html>"])
def test_heartbeats_outlast_a_proxy_that_answers_in_its_own_words(body: str) -> None:
    async def scene() -> None:
        beats = 0

        def proxy(_: httpx.Request) -> httpx.Response:
            nonlocal beats
            beats += 1
            if beats == 2:
                beating.cancel()
            return httpx.Response(502, content=body, headers={"content-type": "application/json"})

        http = httpx.AsyncClient(transport=httpx.MockTransport(proxy))
        registration = {"heartbeat_ms": 1, "contract": {"name": "adder"}}
        beating = asyncio.create_task(Membership(http, "http://hub.test", "k", registration).keep_beating())
        await asyncio.wait([beating])
        assert beats == 2

    check(scene())


STUCK = """
import asyncio, sys
from convoke_worker import Agent, Worker

async def run(*_):
    print("working", flush=True)
    await asyncio.Event().wait()

agent = Agent(name="adder", description="Adds.", input=object, output=object, run=run)
Worker(agent, secret=sys.argv[1], capacity=1, grace=float(sys.argv[2])).serve(port=int(sys.argv[3]))
"""


@pytest.mark.parametrize("ended_by", ["grace", "cancel"])
def test_sigterm_ends_a_process_whose_task_never_does(ended_by: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    async def send(**fields: Any) -> Any:
        body, now = json.dumps(TASK | {"callback": None} | fields).encode(), str(int(time.time()))
        signature = signature_of(VECTORS["secret"], "m", now, body)
        headers = {"webhook-id": "m", "webhook-timestamp": now, "webhook-signature": signature}
        async with httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(retries=8), timeout=None) as http:
            response = await http.post(f"http://127.0.0.1:{port}", content=body, headers=headers)
        return response.json()

    async def scene() -> None:
        args = ["-c", STUCK, VECTORS["secret"], "0" if ended_by == "grace" else "600", str(port)]
        worker = await asyncio.create_subprocess_exec(
            sys.executable, *args, cwd=Path(__file__).parents[1], stdout=asyncio.subprocess.PIPE
        )
        try:
            held = asyncio.create_task(send())
            assert worker.stdout and await worker.stdout.readline() == b"working\n"
            worker.terminate()
            if ended_by == "cancel":
                # Until the drain begins, it says that it is full.
                while "shutting" not in (await send(task_id="another"))["message"]:  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
                assert (await send(kind="cancel"))["status"] == "cancelled"
            assert (await held)["status"] == "failed"
            await worker.wait()
        finally:
            if worker.returncode is None:
                worker.kill()

    check(scene())
