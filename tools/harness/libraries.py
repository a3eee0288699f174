"""Suites whose peer is one of NVIDIA's libraries, which cxo's program loads and times in turns."""

from dataclasses import dataclass
from pathlib import Path

from .programs import Programs
from .suite import Command, nvcc


@dataclass
class BesideLibrary(Programs):
    """nvcc makes a shared library of the .cu file, and the program gets its path."""

    def peer_steps(self, folder: Path) -> list[list[Command]]:
        ((file, library),) = self.programs(folder, ".cu").items()
        source = folder / Path(file).name
        return [[nvcc("-shared", "-Xcompiler=-fPIC", source, *self.nvcc_flags, "-o", library)]]

    def commands(self, folder: Path, peers: bool) -> list[Command]:
        libraries = self.programs(folder, ".cu").values() if peers else []
        return [[program, *libraries] for program in self.programs(folder, ".cpp").values()]
