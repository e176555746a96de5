"""The size of one chart's reply, from a real TensorBoard on loopback."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

PIXELS = 1000
PATIENCE_SECONDS = 300

_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def reply_bytes(logdir: Path) -> int:
    """Return the bytes of the first metric's chart, with every training's batches."""
    command = [sys.executable, "-m", "tensorboard.main", f"--logdir={logdir}"]
    command += ["--host=127.0.0.1", "--port=0"]
    deadline = time.monotonic() + PATIENCE_SECONDS
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr) as server:
            try:
                while server.poll() is None and time.monotonic() < deadline:
                    url = re.search(r"http://127\.0\.0\.1:\d+/", log.read_text())
                    if url and (size := _chart_bytes(f"{url[0]}data/plugin/epochs/")):
                        return size
                    time.sleep(0.2)
            finally:
                server.terminate()
        raise RuntimeError(f"TensorBoard gave no chart:\n{log.read_text()}")


def _chart_bytes(routes: str) -> int | None:
    """Return None until the logdir is loaded."""
    if json.loads(_fetch(routes + "status"))["loading"]:
        return None
    overview = json.loads(_fetch(routes + "overview", {}))
    if not overview["metrics"]:
        return None
    query = {
        "metric": overview["metrics"][0]["name"],
        "trainings": [training["name"] for training in overview["trainings"]],
        "axis": "step",
        "per": "batch",
        "pixels": PIXELS,
    }
    return len(_fetch(routes + "chart", query))


def _fetch(url: str, query: object = None) -> bytes:
    body = None if query is None else json.dumps(query).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with _OPENER.open(request, timeout=PATIENCE_SECONDS) as reply:
        content: bytes = reply.read()
    return content
