"""What an agent's author writes and is handed."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from .hub import insist, log
from .protocol import Reply, TaskMessage

In = TypeVar("In")
Out = TypeVar("Out")


class Refused(Exception):
    """Nothing was done, for a business reason. The task is never retried."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = re.sub(r"[^A-Za-z0-9_.-]", "-", code)[:64] or "refused"


class Unavailable(Exception):
    """Nothing was done, so even a `once` task may be tried again."""


@dataclass(frozen=True)
class Answer(Generic[Out]):
    """An output with more said about it."""

    output: Out
    summary: str | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class Bid:
    confidence: float
    cost: float | None = None


@dataclass(frozen=True)
class Task:
    message: TaskMessage
    _http: httpx.AsyncClient

    async def delegate(self, name: str, input: Any = None) -> Any:
        """Has the hub run something that it exposes, and gives the output."""
        callback = self.message.callback
        if callback is None:
            raise RuntimeError('The hub cannot be asked for more work, since its config has no "hub.url".')
        url = f"{callback.delegate_url}?wait=30"
        while True:
            run = await insist(self._http, url, callback, {"name": name, "input": input})
            match run["status"]:
                case "done":
                    return run.get("output")
                case "failed":
                    raise RuntimeError(f'"{name}" failed: {run["error"]["message"]}')
                case "cancelled":
                    raise RuntimeError(f'"{name}" was cancelled.')
                case "waiting" | "blocked":
                    await asyncio.sleep(1)


@dataclass(frozen=True, kw_only=True)
class Agent(Generic[In, Out]):
    """A contract, and the function that keeps it. The types are any that Pydantic can check."""

    name: str
    description: str
    input: type[In]
    output: type[Out]
    run: Callable[[In, Task], Awaitable[Out | Answer[Out]]]
    effect: Literal["read", "idempotent", "once"] = "once"
    bid: Callable[[Any], Awaitable[Bid | None]] | None = None
    version: str | None = None
    tags: Sequence[str] = ()
    declines: str | None = None
    examples: Sequence[str] = ()
    scopes: Sequence[str] = ()
    approval: Literal[True] | None = None
    timeout_ms: int | None = None
    deadline_ms: int | None = None
    retries: int | None = None
    tools: Sequence[str] = ()
    model: str | None = None
    context_tokens: int | None = None

    def contract(self) -> dict[str, Any]:
        return present(
            vars(self)
            | {
                "run": None,
                "bid": None,
                "input": TypeAdapter(self.input).json_schema(),
                "output": TypeAdapter(self.output).json_schema(mode="serialization"),
            }
        )


def present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def performer(agent: Agent[In, Out]) -> Callable[[Task], Awaitable[Reply]]:
    """Gives a function that does one task and says how it ended. Only a cancel gets out of it."""
    inputs, outputs = TypeAdapter(agent.input), TypeAdapter(agent.output)

    async def perform(task: Task) -> Reply:
        try:
            given = inputs.validate_python(task.message.input)
        except ValidationError as error:
            return {"status": "refused", "code": "bad-input", "message": faults_in(error)}
        try:
            returned = await agent.run(given, task)
            answer = returned if isinstance(returned, Answer) else Answer(returned)
            output = outputs.dump_python(answer.output, mode="json", by_alias=True)
        except Refused as refusal:
            return {"status": "refused", "code": refusal.code, "message": str(refusal)}
        except Unavailable as error:
            return {"status": "unavailable", "message": str(error)}
        except Exception as error:
            log.exception("The task %s failed.", task.message.task_id)
            return {"status": "failed", "message": f"{type(error).__name__}: {error}"}
        return present(vars(answer)) | {"status": "done", "output": output}

    return perform


def faults_in(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
