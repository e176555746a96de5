import os
import subprocess
import sys
from pathlib import Path


def test_the_keras_cases_pass_on_jax():
    # A process has one Keras backend.
    cases = Path(__file__).with_name("test_keras.py")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", cases],
        env={**os.environ, "KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
