"""What all suites have in common."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | Path]


@dataclass
class Builder:
    """The machine that has cxo."""

    root: Path
    cxo: Path
    arch: str
    flags: list[str]
    jobs: int
    wanted: re.Pattern[str]

    @property
    def sources(self) -> Path:
        return self.root / "tools/benchmarks"

    def compile(self, *arguments: str | Path) -> Command:
        target = f"--offload-arch={self.arch}"
        return [self.cxo, "c++", "-O3", target, f"-I{self.root}", *self.flags, *arguments]

    def copy(self, names: Iterable[str], folder: Path) -> None:
        for name in names:
            shutil.copy(self.sources / name, folder)


@dataclass
class Report:
    markdown: str
    passed: bool
    # For each series, how many times faster than its peer cxo is in each case.
    speedups: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


class Suite(ABC):
    """Each step gets the suite's own folder in the pack."""

    name: str
    title: str
    # Whether `measure` needs cxo or the repository, and so cannot run from a pack elsewhere.
    local = False

    @abstractmethod
    def build(self, builder: Builder, folder: Path) -> None: ...

    def peer_steps(self, folder: Path) -> list[list[Command]]:
        """Builds the peers. The commands of a step run at once, after those of the step before."""
        return []

    @abstractmethod
    def measure(self, folder: Path, peers: bool) -> Report: ...


def nvcc(*arguments: str | Path) -> Command:
    return ["nvcc", "-O3", "-std=c++20", "-arch=native", *arguments]


def run_all(commands: Iterable[Command], jobs: int) -> None:
    def run(command: Command) -> None:
        subprocess.run(command, check=True)

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(run, commands))


def run_on_gpu(command: Command, **variables: str) -> tuple[list[list[str]], bool]:
    """The words of each line that a program prints, and whether it found its results right."""
    environment = {"CXO_DEVICE": "cuda", **os.environ, **variables}
    result = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, text=True, check=False
    )
    if result.returncode != 0:
        words = shlex.join(map(str, command))
        print(f"error: {words} ended with status {result.returncode}", file=sys.stderr)
    return [line.split() for line in result.stdout.splitlines() if line], result.returncode == 0


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Markdown that also lines up as plain text."""
    body = list(rows)
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]

    def line(cells: Sequence[str]) -> str:
        rest = (cell.rjust(width) for cell, width in zip(cells[1:], widths[1:], strict=True))
        return f"| {' | '.join([cells[0].ljust(widths[0]), *rest])} |\n"

    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "".join(map(line, [header, rule, *body]))


def cell(value: float | None, digits: int) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def verdict(what: str, value: float, target: float) -> tuple[str, bool]:
    met = value >= target
    return f"- {what}: {value:.3f}; the target is {target:g}{'' if met else ': MISSED'}\n", met
