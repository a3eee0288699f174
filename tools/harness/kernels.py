"""The CUDA programs in tools/benchmarks/baselines beside their ports in kernels/."""

import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from .suite import Builder, Command, Report, Suite, cell, nvcc, run_all, run_on_gpu, table, verdict

PEERS = {"nvcc": [], "restrict": ["-DUSE_RESTRICT"]}
MEAN_TARGET, LEAST_TARGET, GENERIC_MEAN_TARGET = 1.15, 0.95, 1.0
# Its sum depends on the order of the atomic additions, which differs from run to run.
UNORDERED = {"dot"}
LEGEND = """A speed-up is over the faster of nvcc's builds without and with `__restrict__`.
Off and on are specialisation's. Like nvcc's times, they are medians of launches 6 to 26, with empty
caches. Settled is the median of 21 more, once specialisation has ended, which takes the warm-up.
"""


@dataclass
class Timing:
    ms: float
    notes: dict[str, str]


def timings(program: Path, **variables: str) -> tuple[dict[str, Timing], bool]:
    """A program prints NAME MILLISECONDS [KEY=VALUE]... for each kernel."""
    lines, right = run_on_gpu([program], **variables)
    found = {}
    for name, ms, *notes in lines:
        found[name] = Timing(float(ms), dict(note.split("=") for note in notes))
    return found, right


def names_in(folder: Path) -> list[str]:
    return sorted(file.stem for file in folder.glob("*.cu"))


class Kernels(Suite):
    name = "kernels"
    title = "Kernels beside nvcc -O3"

    def build(self, builder: Builder, folder: Path) -> None:
        names = [n for n in names_in(builder.sources / "baselines") if builder.wanted.search(n)]
        if not names:
            sys.exit(f"error: no kernel's name matches '{builder.wanted.pattern}'")
        with tempfile.TemporaryDirectory() as temporary:
            objects = {name: Path(temporary, f"{name}.o") for name in [*names, "port"]}
            commands = (
                builder.compile("-c", builder.sources / f"kernels/{name}.cpp", "-o", path)
                for name, path in objects.items()
            )
            run_all(commands, builder.jobs)
            run_all([builder.compile("-s", *objects.values(), "-o", folder / "ports")], 1)
        builder.copy((f"baselines/{name}.cu" for name in names), folder)
        builder.copy(["baselines/baseline.h", "run_baselines.cpp"], folder)

    def peer_steps(self, folder: Path) -> list[list[Command]]:
        names = names_in(folder)
        runner = folder / "runner.o"
        listed = "-DBASELINES=" + "".join(f"X({name})" for name in names)
        compiles = [nvcc("-c", listed, folder / "run_baselines.cpp", "-o", runner)]
        links = []
        for peer, flags in PEERS.items():
            objects = {name: folder / f"{name}.{peer}.o" for name in names}
            for name, path in objects.items():
                source = folder / f"{name}.cu"
                compiles.append(nvcc("-c", *flags, f"-Dmain=baseline_{name}", source, "-o", path))
            wrap = "-Xlinker=--wrap=cudaEventCreate,--wrap=cudaEventDestroy"
            links.append(nvcc(wrap, runner, *objects.values(), "-o", folder / peer))
        return [compiles, links]

    def measure(self, folder: Path, peers: bool) -> Report:
        runs = {peer: timings(folder / peer) for peer in PEERS if peers}
        runs["off"] = timings(folder / "ports", CXO_SPECIALIZE="0")
        # Empty caches, cxo's and the driver's, so that the warm-up is that of a first run.
        with tempfile.TemporaryDirectory() as cache:
            folders = {"XDG_CACHE_HOME": cache, "CUDA_CACHE_PATH": cache}
            mode = "trace" if os.environ.get("CXO_SPECIALIZE") == "trace" else "1"
            runs["on"] = timings(folder / "ports", CXO_SPECIALIZE=mode, **folders)
        names = names_in(folder)
        if not all(right and sorted(found) == names for found, right in runs.values()):
            return Report("A program failed, or gave a wrong result.\n", passed=False)
        return compare(names, {run: found for run, (found, _) in runs.items()})


def compare(names: list[str], runs: dict[str, dict[str, Timing]]) -> Report:
    off, on = runs["off"], runs["on"]
    peers = [runs[peer] for peer in PEERS if peer in runs]
    best = {name: min(peer[name].ms for peer in peers) for name in names if peers}
    generic = {name: ms / off[name].ms for name, ms in best.items()}
    special = {name: ms / on[name].ms for name, ms in best.items()}
    later = {name: float(on[name].notes["settled"]) for name in names}
    settled = {name: ms / later[name] for name, ms in best.items()}

    header = ["Kernel", "nvcc, ms", "restrict, ms", "cxo off, ms", "on, ms", "settled, ms"]
    header += ["Speed-up, off", "on", "settled", "Warm-up, ms", "launches"]
    rows = []
    for name in names:
        row = [
            cell(runs[run][name].ms if run in runs else None, 4) for run in [*PEERS, "off", "on"]
        ]
        row.append(cell(later[name], 4))
        row += [cell(speedups.get(name), 3) for speedups in (generic, special, settled)]
        rows.append([name, *row, on[name].notes["ms"], on[name].notes["launches"]])

    differing = [n for n in names if off[n].notes["hash"] != on[n].notes["hash"]]
    verdicts = [
        (f"- {name}: SPECIALISATION CHANGES THE RESULT\n", False)
        for name in differing
        if name not in UNORDERED
    ]
    if peers:
        verdicts += [
            verdict("geometric mean, on", geometric_mean(special.values()), MEAN_TARGET),
            verdict("least speed-up, on", min(special.values()), LEAST_TARGET),
            verdict("geometric mean, settled", geometric_mean(settled.values()), MEAN_TARGET),
            verdict("geometric mean, off", geometric_mean(generic.values()), GENERIC_MEAN_TARGET),
        ]
    text = "\n".join([table(header, rows), LEGEND, "".join(line for line, _ in verdicts)])
    speedups = {"specialisation off": generic, "specialisation on": special} if peers else {}
    return Report(text, all(met for _, met in verdicts), speedups)
