"""Judges the checks of finished runs."""

from collections.abc import Iterator
from dataclasses import dataclass

from script import Json
from timeline import session_of

REQUIRED_PERCENT = 95
NEEDED = {"waiting", "blocked"}
CALM = {"working", "idle"}


def unhooked(check: Json, earlier: list[Json]) -> bool:
    """Whether the agent on screen has yet to run a hook, so that nothing can know of it."""
    sessions: set[str] = set()
    for item in earlier:
        if item["kind"] == "launch" and item["pane"] == check["pane"]:
            sessions.clear()
        elif item["kind"] == "hook" and item["event"].lower() == "sessionend":
            sessions.discard(session_of(item["payload"]))
        elif item["kind"] == "hook":
            sessions.add(session_of(item["payload"]))
    return not sessions and check["truth"] != "none"


def hides_a_need(check: Json) -> bool:
    truth, shown = (set(check[side].split("+")) for side in ("truth", "shown"))
    return bool(truth & NEEDED and shown & CALM and not shown & NEEDED)


@dataclass
class Score:
    """One harness's."""

    right: int = 0
    wrong: int = 0
    left_out: int = 0
    # What fails the run whatever the percentage is.
    faults: int = 0

    def add(self, items: list[Json]) -> list[str]:
        """Counts one run, and gives the lines to print about it."""
        return [line for index in range(len(items)) for line in self.judge(items, index)]

    def judge(self, items: list[Json], index: int) -> Iterator[str]:
        item = items[index]
        match item["kind"]:
            case "check" if unhooked(item, items[:index]):
                self.left_out += 1
            case "check" if item["shown"] == item["truth"]:
                self.right += 1
            case "check":
                self.wrong += 1
                miss = f"{item['label']}: truth {item['truth']}, shown {item['shown']}"
                if item["no_signal"]:
                    yield f"wrong: {miss} ({item['no_signal']})"
                elif hides_a_need(item):
                    self.faults += 1
                    yield f"HIDES A NEED: {miss}"
                else:
                    yield f"wrong: {miss}"
            case "alerts" if item["raised"] != item["expected"]:
                self.faults += 1
                yield f"ALERTS: {item['label']}: {item['raised']}, not {item['expected']}"
            case "alert":
                yield f"alert: {item['text']}"
            case "failure":
                self.faults += 1
                yield f"DID NOT FINISH: {item['text']}"

    @property
    def passed(self) -> bool:
        return not self.faults and 100 * self.right >= REQUIRED_PERCENT * (self.right + self.wrong)

    def __str__(self) -> str:
        total = self.right + self.wrong
        percent = f"{100 * self.right / total:.1f}%" if total else "none scored"
        return (
            f"{self.right} of {total} right ({percent}), {self.left_out} left out before any hook, "
            f"{self.faults} in capitals above: {'passed' if self.passed else 'FAILED'}"
        )
