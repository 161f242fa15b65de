"""`make gpu`: every check that needs a GPU, in one report. It fetches nothing, and goes on after a failure.

With `cpu` as its argument it rehearses the same steps on the processor, where the tests have a stand-in for the GPU.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
REPORT = ROOT / "gpu-report.txt"


def steps(device, folder):
    """Each one's name, its limit in seconds and its command. The limits add up to less than eight minutes."""
    python = [sys.executable, "-m"]
    chosen = ["-m", "gpu"] if device == "cuda" else ["-m", "not gpu and not exhaustive"]
    tests = [*python, "pytest", "-q", "--tb=short", "tests/envs/batches/test_devices.py", *chosen, "-k"]
    only = "" if device == "cuda" else " and cuda"
    # torch provokes errors of the driver on purpose, which the sanitizer would count.
    sanitizer = ["compute-sanitizer", "--report-api-errors", "no", "--error-exitcode", "1"] * (device == "cuda")
    train = f"train euchre --device {device} --steps 400000 --set teacher=0.1 --set self_teacher=0.1 --out".split()
    return [
        (
            "first step",
            40,
            [sys.executable, "-c", f"import trickgym; trickgym.Batch('euchre', device='{device}').reset()"],
        ),
        ("tests", 170, [*tests, f"test{only}"]),
        ("sanitizer", 60, [*sanitizer, *tests, f"euchre0{only}"]),
        ("training", 90, [*python, "trickgym", *train, folder]),
        ("benchmark", 100, [*python, "trickgym", "bench", "euchre", "--device", device, "--seconds", "0.3"]),
    ]


def run(command, limit, report, variables):
    """What became of it. Its output goes straight to the report, so that a step which is cut short leaves some."""
    if not shutil.which(command[0]):
        return f"failed: {command[0]} is not installed"
    streams = {"stdout": report, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | variables, start_new_session=True, **streams) as process:
        try:
            return f"failed with status {process.returncode}" if process.wait(limit) else "passed"
        except subprocess.TimeoutExpired:
            return "failed: out of time"
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)


def main(device):
    outcomes = []
    with REPORT.open("w") as report, tempfile.TemporaryDirectory() as folder:
        for name, limit, command in steps(device, folder):
            print(f"\n== {name}: {' '.join(command)}", file=report, flush=True)
            began = time.monotonic()
            variables = {"PYTHONUNBUFFERED": "1"} | (
                {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"} if name == "sanitizer" else {}
            )
            outcomes.append(f"{name} {run(command, limit, report, variables)}, after {time.monotonic() - began:.0f} s")
            print(outcomes[-1], flush=True)
        print(f"\n== On {device}", *outcomes, sep="\n", file=report)
    print(f"The report is {REPORT}")
    return any("failed" in outcome for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
