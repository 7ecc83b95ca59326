"""Run the CUDA tests, time shift-min on the GPU, and print one table. It needs no network.

    python benchmarks/gpu_check.py [--tune] [TEST_FILE...]

Every form compiles in a process of its own while the tests run. Then they are timed one at a time.
"""

import argparse
import multiprocessing
import os
import signal
import statistics
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import product
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

os.environ |= {"OMP_NUM_THREADS": "1", "TORCHINDUCTOR_COMPILE_THREADS": "1", "HF_HUB_OFFLINE": "1"}

import shift_min as forms
import torch

from comiccore.shift_min.table_triton import Launch, triton_table

ROOT = Path(__file__).parent.parent
CASES = [(1, 8), (1, 32), (8, 8)]
"""Images of 512x512, and regions in each."""
RIVALS = ["dense", "gather_matmul", "gather_scatter", "fourier"]
LAUNCHES = [
    Launch(height, width, shifts, warps)
    for height, width, (shifts, warps) in product((4, 8, 16), (16, 32), [(32, 1), (32, 2), (128, 4), (128, 8)])
]


class Timing(NamedTuple):
    """Milliseconds a step: as Python calls it, and replayed as a CUDA graph, which leaves the GPU's own time."""

    called: float
    replayed: float


def _time(work: Callable[[], object], repeats: int = 20) -> Timing:
    def median(call: Callable[[], object]) -> float:
        times = []
        for _ in range(5):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            torch.cuda.synchronize()
            times.append(1000 * (time.perf_counter() - start) / repeats)
            if times[-1] > 5:
                break
        return statistics.median(times)

    work()
    called, graph = median(work), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        work()
    return Timing(called, median(graph.replay))


def _prepare_form(name: str, batch: int, regions: int) -> dict[Any, Callable[[], object]]:
    problem = forms.make_problem(regions, batch=batch, device="cuda")
    form = forms.ours if name == "ours" else forms.with_gradient(getattr(forms, name))
    variants = {name: torch.compile(form, dynamic=False)} | ({"ours, eager": form} if name == "ours" else {})
    with torch.no_grad():
        expected = forms.with_gradient(forms.gather_loop)(*problem)
    for variant in variants.values():
        torch.testing.assert_close(forms.step(variant, problem).detach(), expected, rtol=1e-3, atol=0)
    return {(batch, regions, key): partial(forms.step, variant, problem) for key, variant in variants.items()}


def _prepare_launches(launches: list[Launch]) -> dict[Any, Callable[[], object]]:
    fixed, moving, labels = forms.make_problem(32, batch=2, device="cuda")
    return {launch: partial(triton_table, fixed, moving, labels, None, 32, 5, 5, 2, launch) for launch in launches}


def _worker(prepare: Callable[[], dict[Any, Callable[[], object]]], pipe: Connection) -> None:
    """Compile, report ready, wait for a turn, and send the timings."""
    try:
        torch.cuda.set_stream(torch.cuda.Stream())  # a graph cannot be captured on the default stream
        works = prepare()
        for work in works.values():
            work()
        torch.cuda.synchronize()
        pipe.send(True)
        triton_table.__defaults__ = (pipe.recv(),)
        pipe.send({key: _time(work) for key, work in works.items()})
    except Exception:
        print(prepare, traceback.format_exc(limit=-3)[-1200:], file=sys.stderr)
        pipe.send(None)


def _start(prepare: Callable[[], dict[Any, Callable[[], object]]]) -> Connection:
    context = multiprocessing.get_context("spawn")
    near, far = context.Pipe()
    context.Process(target=_worker, args=(prepare, far), daemon=True).start()
    return near


def _collect(pipes: list[Connection], launch: Launch) -> dict[Any, Timing]:
    timings: dict[Any, Timing] = {}
    for pipe in pipes:
        pipe.send(launch)
        timings |= (pipe.recv() if pipe.poll(30) else None) or {}
    return timings


def _start_tests(files: list[Path]) -> subprocess.Popen[str]:
    files = files or [path for path in ROOT.glob("tests/**/test_*.py") if "mark.cuda" in path.read_text("utf-8")]
    spread = ["-n", "4"] if find_spec("xdist") else []
    command = [sys.executable, "-m", "pytest", "-q", "-m", "cuda", "--tb=short", "--disable-warnings", *spread]
    return subprocess.Popen([*command, "--show-capture=no", *files], cwd=ROOT, stdout=subprocess.PIPE, text=True)


def _print_table(timings: dict[Any, Timing], verdict: str) -> None:
    print(f"\n{torch.cuda.get_device_name()}, torch {torch.__version__}. CUDA tests: {verdict}\n")
    print("| images x regions | form (compiled unless said) | ms as called | ms replayed | slower than ours by |")
    print("| --- | --- | --- | --- | --- |")
    for (batch, regions), name in product(CASES, ["ours", "ours, eager", *RIVALS]):
        timing, base = timings.get((batch, regions, name)), timings.get((batch, regions, "ours"))
        figures = f"{timing.called:.3f} | {timing.replayed:.3f}" if timing else "not measured | "
        ratios = " / ".join(f"{a / b:.1f}x" for a, b in zip(timing, base, strict=True)) if timing and base else ""
        print(f"| {batch} x {regions} | {name} | {figures} | {ratios} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tests", nargs="*", type=Path, help="by default, every file that has a CUDA test")
    parser.add_argument("--tune", action="store_true", help="time the kernel's launch settings, and use the best")
    parser.add_argument("--patience", type=float, default=240, help="seconds allowed for tests and compilation")
    args = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("gpu_check: there is no CUDA device")

    deadline = time.monotonic() + args.patience
    tests = _start_tests(args.tests)
    tuners = [_start(partial(_prepare_launches, LAUNCHES[i::2])) for i in range(2)] if args.tune else []
    workers = [_start(partial(_prepare_form, name, *case)) for case in CASES for name in ["ours", *RIVALS]]
    tuners, workers = (
        [pipe for pipe in pipes if pipe.poll(max(0, deadline - time.monotonic())) and pipe.recv()]
        for pipes in (tuners, workers)
    )
    try:
        report = tests.communicate(timeout=max(1, deadline - time.monotonic()))[0]
    except subprocess.TimeoutExpired:
        tests.send_signal(signal.SIGINT)  # pytest then reports what it has
        report = tests.communicate()[0] + "\nunfinished"
    if tests.returncode:
        print(report, flush=True)

    launch = Launch()
    if tuned := _collect(tuners, launch):
        ranking = sorted(tuned, key=lambda launch: tuned[launch].replayed)
        print(*(f"{launch}: {tuned[launch].replayed:.4f} ms" for launch in ranking), sep="\n", flush=True)
        launch = ranking[0]
    timings = _collect(workers, launch)
    _print_table(timings, report.strip().splitlines()[-1])
    return int(tests.returncode != 0 or any((*case, "ours") not in timings for case in CASES))


if __name__ == "__main__":
    sys.exit(main())
