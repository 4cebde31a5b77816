import subprocess
import sys
from pathlib import Path

import numpy as np


def test_the_example_runs_on_a_local_cluster():
    example = Path(__file__).parents[2] / "examples" / "dask_chunks.py"
    printed = subprocess.run(
        [sys.executable, example], stdout=subprocess.PIPE, text=True, check=True, timeout=300
    ).stdout
    energy = np.mean(np.tanh((np.arange(256) / 255 - 0.5) / 0.25) ** 2)
    assert printed == f"8 chunks of float32, mean square {energy:.5f}\n"
