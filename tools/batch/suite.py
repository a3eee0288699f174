"""Finds the lit tests that use `%run`, and has lit build their programs."""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

PREFIX = "cxo :: "


class Suite:
    """Tests are named as lit names them, by their path below test/."""

    def __init__(self, source: Path, build: Path) -> None:
        self.source, self.build = source / "test", build / "test"
        cache = (build / "CMakeCache.txt").read_text()
        [lit] = re.findall(r"^CXO_LIT:\w+=(.+)$", cache, re.MULTILINE)
        self.lit = [lit, str(self.build), "--param=collect-only", "--param=all-levels"]
        settings = (self.build / "lit.site.cfg.py").read_text()
        [tools] = re.findall(r'llvm_tools_dir = r"""(.+)"""', settings)
        self.file_check = Path(tools) / "FileCheck"

    def uses_run(self, test: str) -> bool:
        file = self.source / test
        if not file.is_file():
            return test.startswith("cases/")
        return bool(re.search(rb"RUN:.*%run\b", file.read_bytes()))

    def tests(self) -> list[str]:
        listing = subprocess.check_output([*self.lit, "--show-tests"], text=True)
        return [test for test in re.findall(f"{PREFIX}(.+)", listing) if self.uses_run(test)]

    def collected(self, test: str) -> Path:
        """The parent of the folders that the test's `%run`s fill."""
        path = self.build / test
        return path.parent / "Output" / f"{path.name}.tmp.batch"

    def build_programs(self, tests: Sequence[str], arch: str, jobs: int | None) -> bool:
        names = "|".join(re.escape(test) for test in tests)
        command = [*self.lit, "--succinct", "--verbose", "--skip-test-time-recording"]
        command += [f"--param=arch={arch}", f"--filter=^{PREFIX}({names})$"]
        command += [f"--workers={jobs}"] if jobs else []
        return subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0
