"""One session's life in this checkout, on a private table with a clock that we move by hand."""

import time

from presence import Presence, Watcher, discover


def print_changes(watcher: Watcher) -> None:
    while change := watcher.poll():
        if change["event"] == "server.hello":
            print(f"{change['event']:<18} {len(change['data']['sessions'])} sessions")
            continue
        record = change["data"]
        print(f"{change['event']:<18} {record['status']:<8} {record['task']}")
        for need in change["new_needs"]:
            print(f"{'':<18} needs you: {need['action']} ({need['reason']})")


def main() -> None:
    checkout = discover()["checkout"]
    print(f"Python, in {checkout['path']} on {checkout['branch'] or 'no branch'}")

    now_ms = time.time_ns() // 1_000_000
    with Presence(clock=lambda: now_ms) as table, table.watch() as watcher:
        with table.session(task="Migrate the orders table") as me:
            print_changes(watcher)

            me.update(status="waiting", needs=["Approve the plan — it drops a column"])
            print_changes(watcher)

            now_ms += 120_000  # Two silent minutes.
            print_changes(watcher)

            me.update(status="working")
            print_changes(watcher)
        print_changes(watcher)


if __name__ == "__main__":
    main()
