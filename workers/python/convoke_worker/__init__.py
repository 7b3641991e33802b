"""Serve a Python function as a Convoke remote agent."""

from .agent import Agent, Answer, Bid, Refused, Task, Unavailable
from .hub import HubError
from .worker import Worker

__all__ = ["Agent", "Answer", "Bid", "HubError", "Refused", "Task", "Unavailable", "Worker"]
