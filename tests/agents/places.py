"""Where things are, as a scenario sees them from inside its sandbox."""

from pathlib import Path

HOME = Path("/home/dev")
CHECKOUT = HOME / "shop"
PACKAGES = Path("/opt/agents")
PROGRAMS = Path("/opt/bin")
RIG = Path("/opt/rig")
RESULTS = Path("/opt/results")
HOOK_NOTES = Path("/tmp/hooks")

MODEL_PORT = 8400
MODEL_URL = f"http://127.0.0.1:{MODEL_PORT}"
