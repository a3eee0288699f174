"""lit's settings. Run `lit build/test`, or `lit build/test/driver/new.test` for one test.

The features are `gpu` (a GPU is present), `tileiras` and `cuda-headers`.
"""

import ctypes
import os
import runpy
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

TIMEOUT_SECONDS = 600


def has_gpu() -> bool:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int(0)
    if driver.cuInit(0) != 0 or driver.cuDeviceGetCount(ctypes.byref(count)) != 0:
        return False
    return count.value > 0


if not hasattr(config, "cxo_build_dir"):
    lit_config.fatal("name the tests by their path in the build tree, such as build/test/driver")

source = Path(config.cxo_source_dir)
build = Path(config.cxo_build_dir)

config.name = "cxo"
config.suffixes = [".test", ".cpp", ".ll"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")
config.test_format = lit.formats.ShTest(
    execute_external=True,
    preamble_commands=['export XDG_CACHE_HOME="%t.cache" && rm -rf "%t.cache"'],
)
lit_config.bashPath = str(source / "test/run-lines")

# Each test has its own cache, so what `cxo setup` put in the user's is found through PATH.
user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
config.environment["PATH"] = os.pathsep.join(
    [config.llvm_tools_dir, os.environ["PATH"], str(user_cache / "cxo/cuda/bin")]
)
config.environment["CXO_DEVICE"] = "cpu"
# What compilations cache is shared, since many tests start with the same includes.
config.environment["CXO_CACHE_DIR"] = str(build / "cache")
config.environment["CXO_CACHE_SIZE"] = "1G"
for name in (
    "HOME",
    "CUDA_HOME",
    "CUDA_PATH",
    "CXO_CACHE",
    "CXO_LLC",
    "CXO_PTXAS",
    "CXO_LIBDEVICE",
    "CXO_VERIFY",
):
    if name in os.environ:
        config.environment[name] = os.environ[name]

cxo = shlex.quote(str(build / "bin/cxo"))
config.substitutions += [
    ("%cxo-opt", shlex.quote(str(build / "bin/cxo-opt"))),
    ("%cxo", cxo),
    ("%cxx", f"{cxo} c++"),
    ("%src", shlex.quote(str(source))),
    ("%build", shlex.quote(str(build))),
    ("%python", shlex.quote(sys.executable)),
]

runpy.run_path(str(source / "test/run_substitution.py"))["define_run"](config, lit_config)

# `tileiras` must be of CUDA 13.3 or later, which `cxo setup` sees to.
for assembler in (
    os.environ.get("CXO_TILEIRAS"),
    str(user_cache / "cxo/tileiras/bin/tileiras"),
    *(
        f"{os.environ[name]}/bin/tileiras"
        for name in ("CUDA_HOME", "CUDA_PATH")
        if name in os.environ
    ),
    shutil.which("tileiras") or "/usr/local/cuda/bin/tileiras",
):
    if assembler and Path(assembler).exists():
        config.environment["CXO_TILEIRAS"] = assembler
        config.available_features.add("tileiras")
        break

if has_gpu():
    config.available_features.add("gpu")
for root in filter(None, [*map(os.environ.get, ("CUDA_HOME", "CUDA_PATH")), "/usr/local/cuda"]):
    if Path(root, "include/cuda.h").exists():
        config.available_features.add("cuda-headers")
        config.substitutions.append(("%cuda-headers", shlex.quote(f"{root}/include")))
        break

if lit_config.maxIndividualTestTimeIsSupported[0] and not lit_config.maxIndividualTestTime:
    lit_config.maxIndividualTestTime = TIMEOUT_SECONDS
