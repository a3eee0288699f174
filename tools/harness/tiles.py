"""Tile kernels beside the same kernels in cuTile Python and Triton, and beside what bounds them."""

import importlib.util
import subprocess
import sys
from pathlib import Path

from .programs import Programs
from .suite import Builder, Command, Report, verdict

# The least that a peer's time over cxo's may be.
TARGETS = [
    ("add", "copy", 0.95),
    ("gemm", "cuBLAS", 0.85),
    *((case, "cuTile", 0.97) for case in ("softmax", "gemm", "attention")),
]


class Tiles(Programs):
    def __init__(self) -> None:
        title = "Tile kernels beside cuTile Python, Triton and cuBLAS; it needs PyTorch"
        super().__init__("tiles", title, ["tiles/compare.py", "tiles/triton_kernels.py"], {})

    def build(self, builder: Builder, folder: Path) -> None:
        sources = builder.sources / "tiles"
        library: Command = [
            "-s",
            "-shared",
            "-fPIC",
            sources / "kernels.cpp",
            "-o",
            folder / "kernels.so",
        ]
        subprocess.run(builder.compile(*library), check=True)
        builder.copy(self.files, folder)
        arch = builder.arch.rstrip("af")
        if (
            arch.startswith("sm_")
            and importlib.util.find_spec("cuda")
            and importlib.util.find_spec("cuda.tile")
        ):
            subprocess.run(
                [sys.executable, sources / "cutile_kernels.py", arch, folder], check=True
            )

    def commands(self, folder: Path, peers: bool) -> list[Command]:
        return [[sys.executable, folder / "compare.py", *([] if peers else ["--no-peers"])]]

    def compare(self, values: dict[str, dict[str, float]], peers: bool) -> Report:
        report = super().compare(values, peers)
        for case, peer, target in TARGETS:
            if peer not in values[case]:
                report.markdown += f"- {case} beside {peer}: not measured\n"
                continue
            line, met = verdict(
                f"{case} beside {peer}", values[case][peer] / values[case]["cxo"], target
            )
            report.markdown += line
            report.passed &= met
        return report
