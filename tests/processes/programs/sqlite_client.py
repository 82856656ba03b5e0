"""An ordinary SQLite client, half-way through a transaction of the given kind."""

import sqlite3
import sys

database = sqlite3.connect(sys.argv[1])
database.execute(f"BEGIN {sys.argv[2]}")
[count] = database.execute("SELECT count(*) FROM sessions").fetchone()
print(count, flush=True)
sys.stdin.read()
