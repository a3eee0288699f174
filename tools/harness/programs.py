"""Suites of programs that time cxo and its peers, and check their own results.

A program prints a line `CASE | CONTENDER | VALUE` for each measurement, and fails if a result is
wrong. Less is better. The contender `cxo` is compared with the best of the others.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from .suite import Builder, Command, Report, Suite, cell, nvcc, run_all, run_on_gpu, table, verdict


@dataclass
class Programs(Suite):
    name: str
    title: str
    # In tools/benchmarks. cxo builds each .cpp and nvcc each .cu. nvcc's headers are listed too.
    files: list[str]
    # The least that the best peer's value over cxo's may be, for cases that start with the key.
    targets: dict[str, float]
    unit: str = "ms"
    cxo_flags: list[str] = field(default_factory=list)
    nvcc_flags: list[str] = field(default_factory=list)
    # The programs take turns so many times, and the median counts.
    turns: int = 1

    def programs(self, folder: Path, suffix: str) -> dict[str, Path]:
        chosen = (file for file in self.files if file.endswith(suffix))
        return {file: folder / Path(file).name.replace(".", "-") for file in chosen}

    def build(self, builder: Builder, folder: Path) -> None:
        commands = (
            builder.compile("-s", builder.sources / file, *self.cxo_flags, "-o", program)
            for file, program in self.programs(folder, ".cpp").items()
        )
        run_all(commands, builder.jobs)
        builder.copy((file for file in self.files if not file.endswith(".cpp")), folder)

    def peer_steps(self, folder: Path) -> list[list[Command]]:
        return [
            [
                nvcc(folder / Path(file).name, *self.nvcc_flags, "-o", program)
                for file, program in self.programs(folder, ".cu").items()
            ]
        ]

    def commands(self, folder: Path, peers: bool) -> list[Command]:
        programs = self.programs(folder, ".cpp") | (self.programs(folder, ".cu") if peers else {})
        return [[program] for program in programs.values()]

    def measure(self, folder: Path, peers: bool) -> Report:
        values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for command in self.commands(folder, peers) * self.turns:
            lines, right = run_on_gpu(command)
            if not right or not lines:
                return Report("A program failed, or gave a wrong result.\n", passed=False)
            for words in lines:
                case, contender, value = " ".join(words).split(" | ")
                values[case][contender].append(float(value))
        medians = {case: {c: median(v) for c, v in each.items()} for case, each in values.items()}
        return self.compare(medians, peers)

    def compare(self, values: dict[str, dict[str, float]], peers: bool) -> Report:
        contenders = list(dict.fromkeys(name for each in values.values() for name in each))
        speedups = {
            case: min(value for name, value in each.items() if name != "cxo") / each["cxo"]
            for case, each in values.items()
            if "cxo" in each and len(each) > 1
        }
        header = ["Case", *(f"{name}, {self.unit}" for name in contenders), "Speed-up"]
        rows = [
            [case, *(cell(each.get(name), 4) for name in contenders), cell(speedups.get(case), 3)]
            for case, each in values.items()
        ]
        verdicts = []
        for start, target in self.targets.items():
            cases = [case for case in speedups if case.startswith(start)]
            verdicts += [verdict(case, speedups[case], target) for case in cases]
            if peers and not cases:
                verdicts.append((f"- {start}: NOT MEASURED\n", False))
        text = table(header, rows) + "\n" + "".join(line for line, _ in verdicts)
        return Report(text, all(met for _, met in verdicts), {"cxo": speedups} if speedups else {})
