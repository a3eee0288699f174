"""Every suite, in the order in which they run."""

from .kernels import Kernels
from .libraries import BesideLibrary
from .programs import Programs
from .scripts import Checks, LocalScript
from .suite import Suite
from .tiles import Tiles

PEER_HEADERS = ["libraries/peers.h", "libraries/peer_support.cuh"]

ALL: list[Suite] = [
    Kernels(),
    Programs(
        "vecadd",
        "Vector add beside nvcc -O3 at its best block size",
        ["vecadd.cpp", "vecadd.cu", "vecadd.hpp", "timing.hpp"],
        targets={"vecadd": 0.97},
    ),
    Programs(
        "idioms",
        "Everyday C++ on raw pointers beside the same under nvcc -O3",
        ["idioms.cpp", "idioms.cu", "idioms.hpp", "timing.hpp"],
        targets={"": 0.97},
        turns=3,
    ),
    Programs(
        "pipeline",
        "A chunked upload, kernel and download, beside the same in series and the driver API",
        ["pipeline.cpp", "pipeline.cu", "pipeline.hpp"],
        targets={"overlap": 1.5},
        nvcc_flags=["-lcuda"],
    ),
    Programs("soak", "A million lazy operations from 8 threads", ["soak.cpp"], {}, unit="total"),
    Programs(
        "runtime",
        "Launches and pinned copies beside the raw driver",
        ["runtime.cpp"],
        targets={"launch": 1 / 1.1, "copy": 0.98},
        unit="µs",
    ),
    BesideLibrary(
        "algorithms",
        "Transform, reduce and scan of 2^28 elements beside CUB",
        ["libraries/algorithms.cpp", "libraries/cub.cu", *PEER_HEADERS],
        targets={"transform": 0.97, "reduce": 0.97, "scan": 0.97},
    ),
    BesideLibrary(
        "gemm",
        "The fast-gemm example beside cuBLAS, in bfloat16; it needs sm_90a",
        ["libraries/gemm.cpp", "libraries/cublas.cu", *PEER_HEADERS],
        targets={"4096x": 0.95, "8192x": 0.95},
        nvcc_flags=["-lcublas", "-lcublasLt"],
    ),
    Programs(
        "specialization",
        "What specialisation costs a launching thread",
        ["specialization.cpp"],
        targets={"short launch, same sizes": 0.95},
        unit="µs",
    ),
    Tiles(),
    Checks(),
    LocalScript("cpu", "The CPU device beside threaded loops", ["tools/bench-cpu"]),
    LocalScript("compile", "Compiling beside nvcc", ["tools/bench-compile", "nvcc", "--repeats=5"]),
    LocalScript(
        "compile-project", "Building many files", ["tools/bench-compile", "project", "--repeats=1"]
    ),
    LocalScript("compile-cases", "Compiling beside Clang", ["tools/bench-compile", "cases"]),
    LocalScript("compile-scaling", "Compiling many kernels", ["tools/bench-compile", "scaling"]),
]

SUITES = {suite.name: suite for suite in ALL}
