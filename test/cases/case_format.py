"""The lit format of test/cases: every header is a test at each level, such as NAME.hpp/O2.

A case has no RUN lines. It is built into case_main.cpp and runs on the CPU device. ptxas, which
takes most of the time, assembles it at -O2, unless it is a further case that needs a package, and
always with `--param arch`.
`--param all-levels` adds unoptimised kernels, and -O0 for the cases that need a package, which are
the slowest to compile.
"""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test
import lit.TestRunner

LEVELS = {"O2": ["-O2"], "O0": ["-O0"], "device-O0": ["-O0", "--device-opt=0"]}
MAIN = Path(__file__).parent / "Inputs/case_main.cpp"


class CaseTest(lit.Test.Test):
    """A test whose name is a file's path followed by an optimisation level."""

    def getSourcePath(self) -> str:
        return str(Path(super().getSourcePath()).parent)


def needs_package(case: Path) -> bool:
    return bool(re.search(r"^// needs: ", case.read_text(), re.MULTILINE))


def commands(case: Path, level: str, cpu_only: bool) -> list[str]:
    flags = ["-std=c++20", *LEVELS[level], f"-I{case.parent}", f'-DCASE="{case.name}"', str(MAIN)]
    compiler = "%cxo c++ --offload-arch=cpu" if cpu_only else "%cxx"
    build = f"{compiler} {shlex.join(flags)} -o %t"
    if modules := re.findall(r"^// pkg-config: (.+)$", case.read_text(), re.MULTILINE):
        build = f"flags=$(pkg-config --cflags --libs {' '.join(modules)}) && {build} $flags"
    return [build, "%run %t"]


class CaseFormat(lit.formats.FileBasedTest):
    def __init__(self, preamble: list[str]) -> None:
        self.preamble = preamble

    def getTestsForPath(
        self, suite: Any, path: tuple[str, ...], lit_config: Any, config: Any
    ) -> Iterator[CaseTest]:
        for _ in super().getTestsForPath(suite, path, lit_config, config):
            usual = ["O2"] if needs_package(Path(suite.getSourcePath(path))) else ["O2", "O0"]
            for level in LEVELS if "all-levels" in lit_config.params else usual:
                yield CaseTest(suite, (*path, level), config)

    def execute(self, test: CaseTest, lit_config: Any) -> Any:
        level = test.path_in_suite[-1]
        case = Path(test.getSourcePath())
        slow = case.parent.name == "further" and needs_package(case)
        cpu_only = (level != "O2" or slow) and "arch" not in lit_config.params
        script = commands(case, level, cpu_only)
        return lit.TestRunner.executeShTest(
            test, lit_config, useExternalSh=True, preamble_commands=self.preamble + script
        )
