"""The hub's messages. protocol/message.schema.json describes each field."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, Field, TypeAdapter

MAX_BYTES = 10 * 1024 * 1024

Reply = dict[str, Any]


class Callback(BaseModel):
    url: str
    delegate_url: str
    token: str = Field(repr=False)
    deadline: AwareDatetime


class Requester(BaseModel):
    id: str
    scopes: list[str] | None = None


class Envelope(BaseModel):
    protocol: Literal[1]
    task_id: str
    type: str


class TaskMessage(Envelope):
    kind: Literal["task"]
    input: Any
    output_schema: dict[str, Any]
    callback: Callback | None
    idempotency_key: str
    attempt: int
    deadline: AwareDatetime
    traceparent: str
    chain_id: str
    depth: int
    stale_ok: bool
    format_style: str
    tenant: str
    requester: Requester | None = None
    goal: str | None = None
    constraints: list[str]
    description: str | None = None


class BidMessage(Envelope):
    kind: Literal["bid"]
    input: Any
    tenant: str


class CancelMessage(Envelope):
    kind: Literal["cancel"]


Message = TaskMessage | BidMessage | CancelMessage
MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="kind")])
