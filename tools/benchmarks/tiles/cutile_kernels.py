"""The tile examples in cuTile Python, compiled ahead of time: `cutile_kernels.py sm_NN FOLDER`.

Each is told all that cuTile's own launcher would find out about the benchmark's arrays.
"""

import math
import sys
from pathlib import Path
from typing import Any

import cuda.tile as ct
from cuda.tile import compilation

ZERO = ct.PaddingMode.ZERO
BAND = 8


def add(a: Any, b: Any, c: Any) -> None:
    i = ct.bid(0)
    ct.store(c, (i,), ct.load(a, (i,), (1024,)) + ct.load(b, (i,), (1024,)))


def softmax(x: Any, y: Any) -> None:
    place = (ct.bid(0), 0)
    row = ct.load(x, place, (1, 4096), padding_mode=ct.PaddingMode.NEG_INF, allow_tma=False)
    weights = ct.exp(row - ct.max(row, 1, keepdims=True))
    ct.store(y, place, weights * (1 / ct.sum(weights, 1, keepdims=True)), allow_tma=False)


def gemm(a: Any, b: Any, c: Any) -> None:
    height, width = ct.cdiv(c.shape[0], 128), ct.cdiv(c.shape[1], 128)
    first = ct.bid(0) // (BAND * width) * BAND
    within, band = ct.bid(0) - first * width, min(BAND, height - first)
    i, j = first + within % band, within // band
    total = ct.zeros((128, 128), ct.float32)
    for k in range(ct.cdiv(a.shape[1], 64)):
        left = ct.load(a, (i, k), (128, 64), padding_mode=ZERO)
        total = ct.mma(left, ct.load(b, (k, j), (64, 128), padding_mode=ZERO), total)
    ct.store(c, (i, j), total.astype(ct.float16))


M, N, D = 64, 64, 128
LOG2_E = math.log2(math.e)


def attention(q: Any, k: Any, v: Any, out: Any, scale: float) -> None:
    count = ct.cdiv(out.shape[1], M)
    head, part = ct.bid(0) // count, ct.bid(0) % count
    first, to_exponent = part * M, scale * LOG2_E
    queries = ct.load(q, (head, part, 0), (1, M, D), padding_mode=ZERO).reshape((M, D))
    positions = first + ct.arange(M, dtype=ct.int32)[:, None]
    most = ct.full((M, 1), -math.inf, ct.float32)
    total, values_sum = ct.zeros((M, 1), ct.float32), ct.zeros((M, D), ct.float32)
    for j in range(ct.cdiv(min(first + M, k.shape[1]), N)):
        keys = ct.load(k, (head, 0, j), (1, D, N), order=(0, 2, 1), padding_mode=ZERO, latency=2)
        scores = ct.mma(queries, keys.reshape((D, N)), ct.zeros((M, N), ct.float32))
        if j >= first // N:
            seen = positions >= j * N + ct.arange(N, dtype=ct.int32)[None, :]
            scores += ct.where(seen, 0.0, -math.inf)
        following = max(most, ct.max(scores, 1, keepdims=True) * to_exponent)
        weights = ct.exp2(scores * to_exponent - following, flush_to_zero=True)
        shrink = ct.exp2(most - following, flush_to_zero=True)
        total = total * shrink + ct.sum(weights, 1, keepdims=True)
        values_sum = values_sum * shrink
        values = ct.load(v, (head, j, 0), (1, N, D), padding_mode=ZERO, latency=4)
        values_sum = ct.mma(weights.astype(ct.float16), values.reshape((N, D)), values_sum)
        most = following
    result = ct.truediv(values_sum, total, flush_to_zero=True, rounding_mode=ct.RoundingMode.APPROX)
    ct.store(out, (head, part, 0), result.astype(ct.float16).reshape((1, M, D)))


def array(element: Any, rank: int) -> Any:
    return compilation.ArrayConstraint(
        element,
        rank,
        index_dtype=ct.int32,
        stride_lower_bound_incl=0,
        alias_groups=(),
        may_alias_internally=False,
        stride_constant=[*[None] * (rank - 1), 1],
        stride_divisible_by=[*[128 // element.bitwidth] * (rank - 1), 1],
        shape_divisible_by=16,
        base_addr_divisible_by=16,
    )


def main(arch: str, folder: str) -> None:
    scale = compilation.ScalarConstraint(ct.float32)
    for function, occupancy, parameters in (
        (add, None, [array(ct.float32, 1)] * 3),
        (softmax, None, [array(ct.float32, 2)] * 2),
        (gemm, 2, [array(ct.float16, 2)] * 3),
        (attention, 2, [*[array(ct.float16, 3)] * 4, scale]),
    ):
        convention = compilation.CallingConvention.cutile_python_v1()
        compilation.export_kernel(
            ct.kernel(function, occupancy=occupancy),
            [compilation.KernelSignature(parameters, convention, symbol="kernel")],
            Path(folder) / f"{function.__name__}.cubin",
            gpu_code=arch,
            output_format="cubin",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
