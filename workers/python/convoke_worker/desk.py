"""Answers the hub's messages, whatever carried them."""

import asyncio
from datetime import UTC, datetime
from typing import Any

import httpx

from .agent import Agent, Task, performer, present, sendable
from .hub import HubError, ask, insist, log
from .protocol import BidMessage, Callback, CancelMessage, Message, Reply, TaskMessage

# Longer than a signature is good for, so that a replayed request finds its first answer.
REMEMBER_S = 11 * 60
LAST_WORD_S = 3
STOPPED: Reply = {"status": "failed", "message": "The task was stopped before it finished."}


class Desk:
    def __init__(
        self, agent: Agent[Any, Any], http: httpx.AsyncClient, answer_within: float, capacity: int
    ) -> None:
        self._agent = agent
        self._perform = performer(agent)
        self._http = http
        self._answer_within = answer_within
        self._capacity = capacity
        self._answers: dict[str, asyncio.Future[Reply]] = {}
        # The jobs whose results have not been handed over yet.
        self._open: dict[str, asyncio.Task[None]] = {}
        # Those of them that the hub has cancelled, and so expects nothing from.
        self._unwanted: set[str] = set()
        self._draining = False

    async def answer(self, message: Message) -> Reply:
        return {"task_id": message.task_id} | await self._answer(message)

    async def drain(self, grace: float) -> None:
        """Takes nothing more, and stops what has not finished after `grace` seconds."""
        self._draining = True
        if self._open:
            _, unfinished = await asyncio.wait(self._open.values(), timeout=grace)
            for job in unfinished:
                job.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)

    async def _answer(self, message: Message) -> Reply:
        task_id = message.task_id
        if message.type != self._agent.name:
            text = f'This worker serves "{self._agent.name}", not "{message.type}".'
            return {"status": "refused", "code": "unknown-type", "message": text}
        if isinstance(message, BidMessage):
            return await self._bid(message)
        if isinstance(message, CancelMessage):
            if task_id in self._open:
                self._unwanted.add(task_id)
                self._open[task_id].cancel()
            elif task_id not in self._answers:
                # A cancel can overtake its task, which must then not begin.
                self._expect(task_id).set_result({"status": "cancelled"})
                self._finish(task_id)
            return {"status": "cancelled"}
        if task_id not in self._answers:
            if self._draining:
                return {"status": "unavailable", "message": "The worker is shutting down."}
            if len(self._open) >= self._capacity:
                return {"status": "unavailable", "message": "The worker is full.", "retry_after_ms": 1000}
            job = self._open[task_id] = asyncio.create_task(self._work(message, self._expect(task_id)))
            job.add_done_callback(lambda _: self._finish(task_id))
        return await asyncio.shield(self._answers[task_id])

    async def _bid(self, message: BidMessage) -> Reply:
        offer = await self._agent.bid(message.input) if self._agent.bid and not self._draining else None
        if offer is None:
            return {"status": "refused", "code": "no-bid", "message": "It does not bid for this."}
        return present(vars(offer)) | {"status": "bid", "load": len(self._open) / self._capacity}

    async def _work(self, message: TaskMessage, answer: asyncio.Future[Reply]) -> None:
        left = (message.deadline - datetime.now(UTC)).total_seconds()
        if message.callback:
            asyncio.get_running_loop().call_later(
                min(self._answer_within, left / 2), settle, answer, {"status": "accepted"}
            )
        named = {"task_id": message.task_id}
        result = named | STOPPED
        try:
            result = sendable(named | await self._perform(Task(message, self._http)))
            if not settle(answer, result) and message.callback:
                await insist(self._http, message.callback.url, message.callback, result)
        except HubError as error:
            log.warning("The result of %s was not taken: %s", message.task_id, error)
        except asyncio.CancelledError:
            if not settle(answer, result) and message.callback and message.task_id not in self._unwanted:
                await self._last_word(message.callback, result)
            raise

    async def _last_word(self, callback: Callback, result: Reply) -> None:
        """The hub would otherwise wait for an accepted task until its deadline."""
        try:
            await ask(self._http, callback.url, callback.token, result, within=LAST_WORD_S)
        except HubError as error:
            log.warning("The result of %s was not taken: %s", result["task_id"], error)

    def _expect(self, task_id: str) -> asyncio.Future[Reply]:
        answer = self._answers[task_id] = asyncio.get_running_loop().create_future()
        return answer

    def _finish(self, task_id: str) -> None:
        self._open.pop(task_id, None)
        self._unwanted.discard(task_id)
        settle(self._answers[task_id], STOPPED)
        asyncio.get_running_loop().call_later(REMEMBER_S, self._answers.pop, task_id)


def settle(answer: asyncio.Future[Reply], reply: Reply) -> bool:
    """Whether the reply came first."""
    if answer.done():
        return False
    answer.set_result(reply)
    return True
