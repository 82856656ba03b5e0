"""Measures each row beside its baseline. Run it through `make bench`, which builds its parts."""

import argparse
import time
from statistics import median

from lab import Lab, Measure
from results import HEADER, PAGE, Result, aligned, machine, publish
from rows import ROWS, Row

ROUNDS = 41
BATCH_SECONDS = 0.04
# For a row that sets its own batch, which takes far longer.
LONG_ROUNDS = 11
# Enough to fill the journal, after which each report also trims it.
WARM_UP_CALLS = 5_000
WARM_UP_SECONDS = 0.5
IDLE_MILLISECONDS = 2_000


def warm_up(measure: Measure) -> int:
    """Runs until the work is in its steady state, and returns how many calls make a batch."""
    measure(1)
    count, calls, began = 1, 0, time.perf_counter()
    while True:
        start = time.perf_counter()
        measure(count)
        end = time.perf_counter()
        calls += count
        count = max(1, round(count * BATCH_SECONDS / (end - start)))
        if end - began > WARM_UP_SECONDS * (1 if calls >= WARM_UP_CALLS else 4):
            return count


def run(row: Row) -> Result:
    with Lab() as lab:
        sides = [side.start(lab) for side in (row.work, *row.baselines)]
        if row.unit in ("KB", "MB"):
            return Result(row, sides[0](1), [])
        if row.unit == "%":
            return Result(row, median(sides[0](IDLE_MILLISECONDS) for _ in range(3)), [])
        if row.batch:
            # The first round is the warm-up.
            _, *rounds = [[measure(row.batch) for measure in sides] for _ in range(1 + LONG_ROUNDS)]
        else:
            batches = [(measure, warm_up(measure)) for measure in sides]
            rounds = [[measure(count) for measure, count in batches] for _ in range(ROUNDS)]
    figure, *baselines = map(median, zip(*rounds, strict=True))
    return Result(row, figure, baselines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="run the rows whose names contain one of these")
    parser.add_argument("--publish", action="store_true", help="write them to docs/performance.md")
    arguments = parser.parse_args()
    if arguments.publish and arguments.rows and machine() not in PAGE.read_text():
        parser.error("the page's figures are from another machine, so publish every row")
    for word in arguments.rows:
        if not any(word in row.name for row in ROWS):
            parser.error(f"no row matches {word!r}; they are {', '.join(r.name for r in ROWS)}")

    print(aligned(HEADER))
    results = []
    for row in ROWS:
        if any(word in row.name for word in arguments.rows or [""]):
            results.append(run(row))
            print(*map(aligned, results[-1].cells()), sep="\n", flush=True)
    if arguments.publish:
        publish(results)


if __name__ == "__main__":
    main()
