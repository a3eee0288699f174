"""Times cxo's tile kernels and their peers on the same arrays, in turns, and checks each result.

It needs PyTorch. Triton takes part if it is installed, and cuTile Python if its cubins are here.
"""

import ctypes
import importlib
import importlib.util
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

HERE = Path(__file__).resolve().parent
TURNS, LAUNCHES = 9, 5
Work = Callable[[], object]

cxo = ctypes.CDLL(str(HERE / "kernels.so"))
driver = ctypes.CDLL("libcuda.so.1")
peers = "--no-peers" not in sys.argv
has_triton = peers and importlib.util.find_spec("triton") is not None
triton: Any = importlib.import_module("triton_kernels") if has_triton else None


def to_c(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return ctypes.c_void_p(value.data_ptr())
    return ctypes.c_float(value) if isinstance(value, float) else ctypes.c_int(value)


def ours(name: str, *arguments: Any) -> Work:
    function, values = getattr(cxo, f"run_{name}"), [*map(to_c, arguments)]
    return lambda: function(*values)


def succeed(status: int) -> None:
    if status != 0:
        sys.exit(f"error: the CUDA driver returned {status}")


def cutile(name: str, blocks: int, *arguments: Any) -> Work | None:
    path = HERE / f"{name}.cubin"
    if not peers or not path.exists():
        return None
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    succeed(driver.cuModuleLoadData(ctypes.byref(module), path.read_bytes()))
    succeed(driver.cuModuleGetFunction(ctypes.byref(function), module, b"kernel"))
    values: list[Any] = []
    for each in arguments:
        sizes = (*each.shape, *each.stride()) if isinstance(each, torch.Tensor) else ()
        values += map(to_c, (each, *sizes))

    def launch() -> None:
        places = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        succeed(driver.cuLaunchKernel(function, blocks, 1, 1, 1, 1, 1, 0, None, places, None))

    return launch


def milliseconds(work: Work) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    work()
    start.record()
    for _ in range(LAUNCHES):
        work()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / LAUNCHES


def contest(case: str, out: Any, wanted: Any, error: float, given: dict[str, Work | None]) -> None:
    contenders = [(name, work) for name, work in given.items() if work]
    for name, work in contenders:
        out.fill_(float("nan"))
        work()
        if name != "copy" and not torch.allclose(out, wanted, rtol=error, atol=error):
            sys.exit(f"error: {name}'s result for {case} is wrong")
    times: dict[str, list[float]] = {name: [] for name, _ in contenders}
    for turn in range(TURNS):
        # Each goes first in its turn, since a GPU slows down as it gets hot.
        first = turn % len(contenders)
        for name, work in contenders[first:] + contenders[:first]:
            times[name].append(milliseconds(work))
    cxo.finish()
    for name, each in times.items():
        print(f"{case} | {name} | {statistics.median(each)}", flush=True)


def add() -> None:
    n = 1 << 27
    a, b, c = torch.rand(3, n, device="cuda")
    source, target = torch.rand(2, 3 * n // 2, device="cuda")
    contenders = {
        "cxo": ours("add", a, b, c, n),
        "copy": lambda: target.copy_(source),
        "cuTile": cutile("add", n // 1024, a, b, c),
        "Triton": triton and (lambda: triton.add[(n // 1024,)](a, b, c)),
    }
    contest("add", c, a + b, 0, contenders)


def softmax() -> None:
    rows, cols = 32768, 4096
    x, y = torch.randn(2, rows, cols, device="cuda")
    contenders = {
        "cxo": ours("softmax", x, y, rows, cols),
        "cuTile": cutile("softmax", rows, x, y),
        "Triton": triton and (lambda: triton.softmax[(rows,)](x, y, cols)),
    }
    contest("softmax", y, torch.softmax(x, 1), 1e-6, contenders)


def gemm() -> None:
    n = 8192
    a, b, c = torch.randn(3, n, n, device="cuda", dtype=torch.half)
    contenders = {
        "cxo": ours("gemm", a, b, c, n),
        "cuBLAS": lambda: torch.matmul(a, b, out=c),
        "cuTile": cutile("gemm", (n // 128) ** 2, a, b, c),
        "Triton": triton
        and (lambda: triton.gemm[lambda t: (n * n // t["m"] // t["n"],)](a, b, c, n)),
    }
    contest("gemm", c, a @ b, 1e-2, contenders)


def attention() -> None:
    heads, length, depth = 64, 4096, 128
    q, k, v, out = torch.randn(4, heads, length, depth, device="cuda", dtype=torch.half)
    scale = depth**-0.5
    tuned = triton and triton.attention[lambda t: (length // t["m"], heads)]
    contenders = {
        "cxo": ours("attention", q, k, v, out, heads, length, depth, scale),
        "cuTile": cutile("attention", heads * length // 64, q, k, v, out, scale),
        "Triton": triton and (lambda: tuned(q, k, v, out, scale, length, depth)),
    }
    reference = torch.nn.functional.scaled_dot_product_attention
    contest(
        "attention", out, reference(q[None], k[None], v[None], is_causal=True)[0], 5e-3, contenders
    )


if __name__ == "__main__":
    torch.manual_seed(1)
    for case in (add, softmax, gemm, attention):
        case()
