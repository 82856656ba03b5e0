"""A scenario is a function that drives a harness and says, at each check, what is true."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from harnesses import Harness
from stage import Stage

Play = Callable[[Stage], None]
P = TypeVar("P", bound=Play)
# Longer than the 90 seconds after which a silent session shows as unknown.
LONG = 97


@dataclass(frozen=True)
class Scenario:
    name: str
    harness: Harness
    play: Play
    # Whether the hooks are installed before it starts.
    hooked: bool
    # Whether hooks, files and processes are all that it takes to play it again.
    replayable: bool


@dataclass
class Scenarios:
    """A decorator that collects one harness's scenarios."""

    harness: Harness
    all: list[Scenario] = field(default_factory=list)

    def __call__(self, hooked: bool = True, replayable: bool = True) -> Callable[[P], P]:
        def add(play: P) -> P:
            name = f"{self.harness.program}-{play.__name__.replace('_', '-')}"
            self.all.append(Scenario(name, self.harness, play, hooked, replayable))
            return play

        return add
