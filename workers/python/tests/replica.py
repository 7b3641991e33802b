"""The example, for the tests of the hub. It prints each task's key, and works once it is sent a line."""

import asyncio
import sys
from dataclasses import replace

from convoke_worker import Task, Worker
from example import Delivery, Parcel, track, tracker


async def track_when_told(parcel: Parcel, task: Task) -> Delivery:
    print(task.message.idempotency_key, flush=True)
    await asyncio.to_thread(sys.stdin.readline)
    return await track(parcel, task)


agent = replace(tracker, run=track_when_told)
Worker(agent, hub=sys.argv[1], key=sys.argv[2], heartbeat=1, answer_within=0.05).serve()
