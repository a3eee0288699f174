"""Every suite, in the order in which they run."""

from .kernels import Kernels
from .programs import Programs
from .scripts import Checks, LocalScript
from .suite import Suite

ALL: list[Suite] = [
    Kernels(),
    Programs(
        "vecadd",
        "Vector add beside nvcc -O3 at its best block size",
        ["vecadd.cpp", "vecadd.cu", "vecadd.hpp"],
        targets={"vecadd": 0.97},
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
    Checks(),
    LocalScript("cpu", "The CPU device beside threaded loops", ["tools/bench-cpu"]),
    LocalScript("compile-cases", "Compiling beside Clang", ["tools/bench-compile", "cases"]),
    LocalScript("compile-scaling", "Compiling many kernels", ["tools/bench-compile", "scaling"]),
]

SUITES = {suite.name: suite for suite in ALL}
