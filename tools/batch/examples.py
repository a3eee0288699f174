"""Builds a bundled example for a batch."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .collect import collect


def build_example(example: Path, parent: Path, cxo: Path, arch: str) -> bool:
    """Collects each of the example's executables in a folder below `parent`."""
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder) / example.name
        shutil.copytree(example, project, ignore=shutil.ignore_patterns("target"))
        if subprocess.run([cxo, "build", "--arch", arch], cwd=project, check=False).returncode:
            return False
        files = [file for file in project.glob("target/release/*") if file.is_file()]
        programs = [file for file in files if os.access(file, os.X_OK) and file.suffix != ".so"]
        for program in programs:
            collect(parent / program.name, [str(program)])
    if not programs:
        print(f"error: {example} builds no executable", file=sys.stderr)
    return bool(programs)
