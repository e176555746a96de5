import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_cost_benchmark_prints_its_rows():
    # So few steps show nothing of the cost, so the exit status is not checked.
    arguments = ["--steps", "5", "--repeats", "1", "--memory-steps", "100"]
    command = [sys.executable, "-m", "benchmarks.logger_cost", *arguments]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.stdout.count("EpochLogger") == 4, result.stderr
    assert "Memory from step 10 to step 100" in result.stdout
