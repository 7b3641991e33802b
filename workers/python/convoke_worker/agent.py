"""What an agent's author writes and is handed."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from .hub import insist, log
from .protocol import MAX_BYTES, Reply, TaskMessage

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

    def __post_init__(self) -> None:
        if self.confidence is not None and not 0 <= self.confidence <= 1:
            raise ValueError(f"The confidence must be from 0 to 1, not {self.confidence}.")
        if not isinstance(self.summary, str | None):
            raise TypeError("The summary must be text.")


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
        body = {"name": name, "input": to_jsonable_python(input, by_alias=True)}
        while True:
            run = await insist(self._http, url, callback, body)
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

    def read(value: Any) -> In:
        try:
            # As JSON, or a strict model would refuse the dates and tuples that its own schema asks for.
            return inputs.validate_json(json.dumps(value))
        except ValidationError as error:
            raise Refused("bad-input", faults_in(error)) from error

    async def perform(task: Task) -> Reply:
        try:
            returned = await agent.run(read(task.message.input), task)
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


def sendable(result: Reply) -> Reply:
    """The result, or a failure that says why it cannot be sent. Otherwise the hub would wait for it."""
    try:
        size = len(json.dumps(result, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode())
    except (TypeError, ValueError) as error:
        why = f"is not JSON: {error}"
    else:
        if size <= MAX_BYTES:
            return result
        why = "is over the limit of 10 MB."
    return {"task_id": result["task_id"], "status": "failed", "message": f"The result {why}"}


def faults_in(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
