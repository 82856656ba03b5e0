"""What the mock model is to say. A prompt names its script, which has a reply for each request."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

Json = dict[str, Any]
TITLE = "See to a ticket"


@dataclass(frozen=True)
class Call:
    tool: str
    input: Json | str


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[Call, ...] = ()
    # Seconds before the first byte, of reasoning, and of text that trickles in.
    delay: float = 0
    think: float = 0
    stream: float = 0
    # An HTTP status to fail with, and members to add to that error.
    error: int = 0
    details: Json = field(default_factory=dict)


def use(*calls: Call, delay: float = 0, think: float = 0) -> Reply:
    return Reply(calls=calls, delay=delay, think=think)


@dataclass(frozen=True)
class Script:
    number: int
    replies: tuple[Reply, ...]
    # What the model calls the session, if it is asked.
    title: str

    @property
    def prompt(self) -> str:
        return f"Please see to ticket{self.number}"

    @property
    def ending(self) -> str:
        """Its last words, which differ from those of earlier turns that are still on screen."""
        return f"Job {self.number} is finished"

    def reply(self, index: int) -> Reply:
        reply = self.replies[index] if index < len(self.replies) else Reply()
        return replace(reply, text=reply.text or self.ending)


SCRIPTS: list[Script] = []


def script(*replies: Reply, title: str = TITLE) -> Script:
    SCRIPTS.append(Script(len(SCRIPTS), replies, title))
    return SCRIPTS[-1]


def named_in(text: str) -> Script | None:
    numbers = re.findall(r"\bticket(\d+)\b", text)
    return SCRIPTS[int(numbers[-1])] if numbers else None
