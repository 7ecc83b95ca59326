"""The Triton kernel without a GPU: its values in the interpreter, and its compilation for real cards."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

triton = pytest.importorskip("triton")


def test_the_value_tests_pass_in_the_interpreter():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        Path(__file__).with_name("test_values.py"),
    ]
    done = subprocess.run(command, env=os.environ | {"TRITON_INTERPRET": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "skipped" not in done.stdout


@pytest.mark.parametrize(("capability", "dtype", "p", "centres"), [(80, "*fp16", 1, "*i64"), (90, "*fp32", 2, None)])
def test_it_compiles(capability, dtype, p, centres, tmp_path, monkeypatch):
    from triton.backends.compiler import GPUTarget

    from comiccore.shift_min.table_triton import Launch, table_kernel

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    launch = Launch()
    constants = {"CHANNELS": 1, "RY": 5, "RX": 5, "P": p, "BLOCK": launch.shifts}
    constants |= {"TILE_HEIGHT": launch.height, "TILE_WIDTH": launch.width} | ({} if centres else {"centres": None})
    pointers = {"table": "*fp64", "fixed": dtype, "templates": dtype, "labels": "*i64", "centres": centres}
    types = {name: "constexpr" if name in constants else pointers.get(name, "i32") for name in table_kernel.arg_names}
    source = triton.compiler.ASTSource(table_kernel, types, constants)
    compiled = triton.compile(source, GPUTarget("cuda", capability, 32), {"num_warps": launch.warps})
    assert f".target sm_{capability}" in compiled.asm["ptx"]
    assert compiled.asm["cubin"]
