"""What Windows does otherwise, imitated."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sweeps import write_training

ROOT = Path(__file__).parents[1]
COMMAND = "import sys; from tb_epochs_plugin.cli import main; sys.exit(main())"


@pytest.mark.parametrize("command", ["best", "show"])
def test_output_to_a_file_is_utf_8_whatever_the_code_page(command, tmp_path):
    write_training(tmp_path / "実験 →", [2, 1])
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, command, tmp_path],
        cwd=ROOT,
        env={**os.environ, "PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert "実験 →" in done.stdout.decode()


def test_ctrl_c_ends_the_demo_though_it_wakes_no_lock():
    """`interrupt_main` only sets a flag, as Ctrl+C does on Windows."""
    prelude = """
import _thread, signal, threading
from tensorboard import program
from tb_epochs_plugin.cli import demo

demo.train_all = lambda directory: None
program.TensorBoard.configure = lambda *_, **__: None
program.TensorBoard.launch = lambda _: threading.Timer(0.5, _thread.interrupt_main).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
"""
    command = [sys.executable, "-c", prelude + COMMAND, "demo"]
    assert subprocess.run(command, cwd=ROOT, capture_output=True, timeout=60).returncode == 130
