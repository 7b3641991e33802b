"""A parcel tracker that joins the hub at CONVOKE_URL, with the key in CONVOKE_KEY."""

import os

from pydantic import BaseModel

from convoke_worker import Agent, Refused, Task, Worker

PARCELS = {"SF-1001": "delivered", "SF-1002": "in transit"}


class Parcel(BaseModel):
    tracking_no: str


class Delivery(BaseModel):
    status: str


async def track(parcel: Parcel, task: Task) -> Delivery:
    if parcel.tracking_no not in PARCELS:
        raise Refused("not-found", f"There is no parcel {parcel.tracking_no}.")
    return Delivery(status=PARCELS[parcel.tracking_no])


tracker = Agent(
    name="tracker",
    description="Says where a parcel is.",
    tags=["logistics"],
    input=Parcel,
    output=Delivery,
    effect="read",
    run=track,
)

if __name__ == "__main__":
    Worker(tracker, hub=os.environ["CONVOKE_URL"], key=os.environ["CONVOKE_KEY"]).serve()
