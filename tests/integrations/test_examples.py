import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.logger.stored import shown

ROOT = Path(__file__).parents[2]


def run(example, directory):
    environment = {**os.environ, "KERAS_BACKEND": "torch", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, ROOT / "examples" / f"{example}.py"]
    result = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("example", "split"),
    [
        ("torch_loop", "dev"),
        ("keras_fit", "val"),
        ("lightning_fit", "val"),
        ("transformers_trainer", "eval"),
    ],
)
def test_an_example_learns_and_logs_its_epochs(tmp_path, example, split):
    run(example, tmp_path)
    for name in ("train", split):
        table = shown(tmp_path / "logs", name, "loss")
        assert table["epoch"] == [1, 2, 3, 4, 5]
        assert table["value"][-1] < table["value"][0]
