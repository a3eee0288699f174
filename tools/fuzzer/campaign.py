"""Builds and runs files of programs. Failures are printed as they are found, each with its seed."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from batch.collect import collect

from .source import source_file

FLAGS = ["-std=c++20", "-w", "-ffp-contract=off", f"-I{Path(__file__).parent}"]
SANITIZERS = [
    "-O0",
    "-fsanitize=address,undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
]
COMMAND_SECONDS = 900
ERROR_LINES = 12


def execute(command: Sequence[str | Path]) -> tuple[bool, str]:
    try:
        result = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=COMMAND_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return False, f"{command[0]} timed out"
    return result.returncode == 0, result.stdout


def report(seed: int, problem: str, output: str) -> None:
    lines = [f"    {line[:200]}" for line in output.splitlines()[:ERROR_LINES]]
    print("\n".join([f"seed {seed}: {problem}", *lines]), flush=True)


def halves(seeds: range) -> tuple[range, range]:
    return seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :]


@dataclass(frozen=True)
class Campaign:
    """The public methods take the seeds of one file and return how many of them succeeded."""

    compiler: list[str]
    folder: Path

    def compile(self, seeds: range, *flags: str) -> tuple[Path | None, str]:
        program = self.folder / f"seeds-{seeds[0]}-{seeds[-1]}"
        source = program.with_suffix(".cpp")
        source.write_text(source_file(seeds))
        built, output = execute([*self.compiler, *FLAGS, *flags, source, "-o", program])
        return program if built else None, output

    def executables(self, seeds: range) -> Iterator[tuple[Path, range]]:
        """Usually one. A file that does not build is split until the seeds at fault are alone."""
        program, output = self.compile(seeds)
        if program:
            yield program, seeds
        elif len(seeds) == 1:
            report(seeds[0], "does not build", output)
        else:
            for half in halves(seeds):
                yield from self.executables(half)

    def compare(self, seeds: range) -> int:
        return sum(self.run(program, part) for program, part in self.executables(seeds))

    def run(self, program: Path, seeds: range) -> int:
        succeeded, output = execute([program])
        if succeeded:
            return len(seeds)
        failed = [int(seed) for seed in re.findall(r"^seed (\d+):", output, re.MULTILINE)]
        print(output.rstrip() or f"{program.name}: failed without a message", flush=True)
        if not failed:
            return 0
        if "programs agree" in output:
            return len(seeds) - len(failed)
        # The last seed named ended the process, so the ones after it have not run.
        rest = range(failed[-1] + 1, seeds.stop)
        return len(seeds) - len(failed) - len(rest) + (self.compare(rest) if rest else 0)

    def collect_into(self, parent: Path, seeds: range) -> int:
        built = list(self.executables(seeds))
        for program, _ in built:
            collect(parent / program.name, [str(program)])
        return sum(len(part) for _, part in built)

    def host_results(self, seeds: range, *flags: str) -> tuple[bool, str]:
        program, output = self.compile(seeds, "-DHOST_ONLY", *flags)
        return execute([program]) if program else (False, output)

    def validate(self, seeds: range) -> int:
        """Tests the generator: sanitizers find nothing, and optimising changes no result."""
        clean, output = self.host_results(seeds, *SANITIZERS)
        if clean and self.host_results(seeds, "-O2") == (True, output):
            return len(seeds)
        if len(seeds) > 1:
            return sum(self.validate(half) for half in halves(seeds))
        report(seeds[0], "differs at -O2" if clean else "is not well defined", output)
        return 0
