"""Time stock TensorBoard's Rust data server, started afresh on loopback (Linux only)."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from pathlib import Path

import grpc
import tensorboard_data_server
from tensorboard import context
from tensorboard.data import grpc_provider, provider

LOADED_MESSAGE = "Finished load cycle"
NO_DOWNSAMPLING = 2**31 - 1


def peak_rss_mb(pid: int) -> float:
    """Return the peak resident memory of a running process, in MiB."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def fetch_all(port: int) -> int:
    """Read every scalar that the server holds, and return how many there were."""
    address = f"127.0.0.1:{port}"
    options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(address, options) as channel:
        data = grpc_provider.GrpcDataProvider(address, grpc_provider.make_stub(channel))
        ctx = context.RequestContext()
        runs = data.list_scalars(ctx, experiment_id="", plugin_name="scalars")
        points = 0
        for tag in sorted({tag for tags in runs.values() for tag in tags}):
            series = data.read_scalars(
                ctx,
                experiment_id="",
                plugin_name="scalars",
                downsample=NO_DOWNSAMPLING,
                run_tag_filter=provider.RunTagFilter(tags=[tag]),
            )
            points += sum(len(tags[tag]) for tags in series.values())
        return points


def measure(logdir: Path, *, keep_all: bool) -> dict[str, float]:
    """Time the first load of `logdir`, with every point or the default 1,000 per tag.

    With every point, the peak memory includes handing them all over, one request per tag.
    """
    with tempfile.TemporaryDirectory() as scratch:
        port_file = Path(scratch, "port")
        command = [
            tensorboard_data_server.server_binary(),
            f"--logdir={logdir.resolve()}",
            "--host=127.0.0.1",
            "--port=0",
            f"--port-file={port_file}",
            "--reload=once",
            "--die-after-stdin",
            "--verbose",
            "--no-checksum",
            f"--samples-per-plugin={'scalars=all' if keep_all else ''}",
        ]
        env = {**os.environ, "RUST_LOG": "info"}
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env
        ) as server:
            try:
                assert server.stderr is not None
                if not any(LOADED_MESSAGE in line for line in server.stderr):
                    raise RuntimeError("the data server exited before it had loaded")
                seconds = time.perf_counter() - start
                if keep_all:
                    fetch_all(int(port_file.read_text()))
                return {"seconds": seconds, "peak_mib": peak_rss_mb(server.pid)}
            finally:
                server.terminate()
