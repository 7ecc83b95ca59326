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
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

os.environ |= {"OMP_NUM_THREADS": "1", "TORCHINDUCTOR_COMPILE_THREADS": "1", "HF_HUB_OFFLINE": "1"}

import shift_min as forms
import torch

from comiccore.shift_min.table_triton import Launch, triton_table

ROOT = Path(__file__).resolve().parent.parent
CASES = [(1, 8), (1, 32), (8, 8)]
"""Images of 512x512, and regions in each."""
RIVALS = ["dense", "gather_matmul", "gather_tiles", "fourier"]
LAUNCHES = [
    Launch(height, width, shifts, warps)
    for (height, width), (shifts, warps) in product(
        [(8, 32), (16, 32), (4, 32), (32, 32), (8, 16), (16, 16), (8, 8), (16, 8)],
        [(128, 4), (128, 8), (64, 4), (32, 1), (32, 2), (32, 4)],
    )
]

Works = Iterator[tuple[Any, Callable[[], object]]]


class Timing(NamedTuple):
    """Milliseconds a step: as Python calls it, and replayed as a CUDA graph, which leaves the GPU's own time."""

    called: float
    replayed: float


def _milliseconds(call: Callable[[], object]) -> float:
    """The median of five runs of about 10 ms each."""

    def mean(repeats: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        torch.cuda.synchronize()
        return 1000 * (time.perf_counter() - start) / repeats

    call()
    repeats = max(1, round(10 / mean(3)))
    return statistics.median(mean(repeats) for _ in range(5))


def _time(work: Callable[[], object]) -> Timing:
    called, graph = _milliseconds(work), torch.cuda.CUDAGraph()
    graph.capture_begin()
    work()
    graph.capture_end()
    return Timing(called, _milliseconds(graph.replay))


def _form_steps(name: str) -> Works:
    form = forms.ours if name == "ours" else forms.with_gradient(getattr(forms, name))
    variants = {name: torch.compile(form, dynamic=False)} | ({"ours, eager": form} if name == "ours" else {})
    for batch, regions in CASES:
        problem = forms.make_problem(regions, batch=batch, device="cuda")
        with torch.no_grad():
            expected = forms.with_gradient(forms.gather_loop)(*problem)
        for key, variant in variants.items():
            torch.testing.assert_close(forms.step(variant, problem).detach(), expected, rtol=1e-3, atol=0)
            yield (batch, regions, key), partial(forms.step, variant, problem)


def _kernel_calls(launches: list[Launch]) -> Works:
    problems = {case: forms.make_problem(case[1], batch=case[0], device="cuda") for case in CASES[1:]}
    for launch, (case, problem) in product(launches, problems.items()):
        yield (launch, case), partial(triton_table, *problem, None, case[1], 5, 5, 2, launch)


def _worker(prepare: Callable[[], Works], deadline: float, pipe: Connection) -> None:
    """Compile what there is time for, report ready, wait for a turn, and send the timings."""
    works, timings = {}, {}
    try:
        torch.cuda.set_stream(torch.cuda.Stream())  # a graph cannot be captured on the default stream
        for key, work in prepare():
            work()
            works[key] = work
            if time.monotonic() > deadline - 8:
                break
        torch.cuda.synchronize()
    except Exception:
        traceback.print_exc(limit=-4)
    pipe.send(True)
    triton_table.__defaults__ = (pipe.recv(),)
    try:
        for key, work in works.items():
            timings[key] = _time(work)
    finally:
        pipe.send(timings)
        time.sleep(60)  # leaving would disturb the next one's timings


def _start(prepare: Callable[[], Works], deadline: float) -> Connection:
    context = multiprocessing.get_context("spawn")
    near, far = context.Pipe()
    context.Process(target=_worker, args=(prepare, deadline, far), daemon=True).start()
    return near


def _receive(pipe: Connection, deadline: float) -> Any:
    """None if the worker is late or dead."""
    with suppress(EOFError, OSError):
        return pipe.recv() if pipe.poll(max(0, deadline - time.monotonic())) else None


def _collect(pipes: list[Connection], launch: Launch) -> dict[Any, Timing]:
    timings: dict[Any, Timing] = {}
    for pipe in pipes:
        pipe.send(launch)
        timings |= _receive(pipe, time.monotonic() + 20) or {}
    return timings


def _start_tests(file: Path) -> subprocess.Popen[str]:
    options = ["-q", "-m", "cuda", "--tb=short", "--disable-warnings", "--show-capture=no", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", *options, str(file.resolve())]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def _verdict(tests: subprocess.Popen[str], deadline: float) -> str:
    try:
        report = tests.communicate(timeout=max(0.1, deadline - time.monotonic()))[0]
    except subprocess.TimeoutExpired:
        tests.send_signal(signal.SIGINT)  # pytest then reports what it has
        report = tests.communicate()[0].rstrip() + ", unfinished"
    if tests.returncode:
        print(report, flush=True)
    return report.strip().rpartition("\n")[2]


def _best_launch(tuned: dict[Any, Timing]) -> Launch:
    """Print the kernel's time under each setting, and return the one with the least geometric mean."""
    times = {launch: [tuned.get((launch, case)) for case in CASES[1:]] for launch in LAUNCHES}
    complete = {launch: [t.replayed for t in row if t] for launch, row in times.items() if all(row)}
    ranking = sorted(complete, key=lambda launch: statistics.geometric_mean(complete[launch]))
    for launch in ranking:
        print(launch, *(f"{1000 * ms:.1f} µs" for ms in complete[launch]), flush=True)
    return ranking[0] if ranking else Launch()


def _print_table(timings: dict[Any, Timing], verdicts: dict[Path, str]) -> None:
    print(f"\n{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    print("| images x regions | form (compiled unless said) | ms as called | ms replayed | slower than ours by |")
    print("| --- | --- | --- | --- | --- |")
    for (batch, regions), name in product(CASES, ["ours", "ours, eager", *RIVALS]):
        timing, base = timings.get((batch, regions, name)), timings.get((batch, regions, "ours"))
        figures = f"{timing.called:.3f} | {timing.replayed:.3f}" if timing else "not measured | "
        ratios = " / ".join(f"{a / b:.1f}x" for a, b in zip(timing, base, strict=True)) if timing and base else ""
        print(f"| {batch} x {regions} | {name} | {figures} | {ratios} |")
    print("", *(f"{os.path.relpath(file)}: {verdict}" for file, verdict in verdicts.items()), sep="\n", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tests", nargs="*", type=Path, help="by default, every file that has a CUDA test")
    parser.add_argument("--tune", action="store_true", help="time the kernel's launch settings, and use the best")
    parser.add_argument("--patience", type=float, default=240, help="seconds allowed for tests and compilation")
    args = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("gpu_check: there is no CUDA device")

    deadline = time.monotonic() + args.patience
    files = args.tests or sorted(p for p in ROOT.glob("tests/**/test_*.py") if "mark.cuda" in p.read_text("utf-8"))
    tests = {file: _start_tests(file) for file in files}
    workers = [_start(partial(_form_steps, name), deadline) for name in ["ours", *RIVALS]]
    tuners = [_start(partial(_kernel_calls, LAUNCHES[i::3]), deadline) for i in range(3 if args.tune else 0)]
    verdicts = {file: _verdict(process, deadline) for file, process in tests.items()}
    tuners, workers = ([pipe for pipe in pipes if _receive(pipe, deadline)] for pipes in (tuners, workers))
    timings = _collect(workers, _best_launch(_collect(tuners, Launch())))
    _print_table(timings, verdicts)
    failed = any(process.returncode for process in tests.values())
    return int(failed or len(timings) < len(CASES) * (2 + len(RIVALS)))


if __name__ == "__main__":
    sys.exit(main())
