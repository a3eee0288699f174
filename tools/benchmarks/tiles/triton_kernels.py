"""The tile examples' kernels in Triton, for sizes that their tiles divide, with tuned shapes."""

from typing import Any

import triton
import triton.language as tl


@triton.jit
def add(a: tl.tensor, b: tl.tensor, c: tl.tensor) -> None:
    places = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(c + places, tl.load(a + places) + tl.load(b + places))


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (4, 8, 16)], key=[])
@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, cols: tl.constexpr) -> None:
    places = tl.program_id(0) * cols + tl.arange(0, cols)
    row = tl.load(x + places)
    weights = tl.exp(row - tl.max(row))
    tl.store(y + places, weights / tl.sum(weights))


def shapes(*each: tuple[int, int, int, int]) -> list[Any]:
    return [triton.Config({"m": m, "n": n}, num_warps=w, num_stages=s) for m, n, w, s in each]


@triton.autotune(shapes((128, 256, 8, 3), (128, 256, 8, 4), (128, 128, 4, 3)), key=[])
@triton.jit
def gemm(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, size: tl.constexpr, m: tl.constexpr, n: tl.constexpr
) -> None:
    band, within = tl.program_id(0) // (8 * size // n), tl.program_id(0) % (8 * size // n)
    rows = (band * 8 + within % 8) * m + tl.arange(0, m)[:, None]
    cols = within // 8 * n + tl.arange(0, n)[None, :]
    left = a + rows * size + tl.arange(0, 64)[None, :]
    right = b + tl.arange(0, 64)[:, None] * size + cols
    total = tl.zeros((m, n), tl.float32)
    for k in range(0, size, 64):
        total = tl.dot(tl.load(left + k), tl.load(right + k * size), total)
    tl.store(c + rows * size + cols, total.to(tl.float16))


@triton.autotune(shapes((128, 128, 8, 3), (128, 64, 8, 3), (64, 64, 4, 3)), key=[])
@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    scale: float,
    length: tl.constexpr,
    depth: tl.constexpr,
    m: tl.constexpr,
    n: tl.constexpr,
) -> None:
    first, head = tl.program_id(0) * m, tl.program_id(1) * length * depth
    positions, along = first + tl.arange(0, m)[:, None], tl.arange(0, depth)[None, :]
    queries = tl.load(q + head + positions * depth + along)
    to_exponent = scale * 1.4426950408889634
    most = tl.full((m,), float("-inf"), tl.float32)
    total, values_sum = tl.zeros((m,), tl.float32), tl.zeros((m, depth), tl.float32)
    for diagonal in tl.static_range(2):
        for j in range(first * diagonal, first + m * diagonal, n):
            places = head + (j + tl.arange(0, n)[:, None]) * depth + along
            scores = tl.dot(queries, tl.trans(tl.load(k + places)))
            if diagonal:
                scores = tl.where(positions >= j + tl.arange(0, n)[None, :], scores, float("-inf"))
            following = tl.maximum(most, tl.max(scores, 1) * to_exponent)
            weights = tl.exp2(scores * to_exponent - following[:, None])
            shrink = tl.exp2(most - following)
            total = total * shrink + tl.sum(weights, 1)
            values_sum = values_sum * shrink[:, None]
            values_sum = tl.dot(weights.to(tl.float16), tl.load(v + places), values_sum)
            most = following
    tl.store(out + head + positions * depth + along, (values_sum / total[:, None]).to(tl.float16))
