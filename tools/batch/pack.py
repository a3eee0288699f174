"""Turns collected programs into one archive."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from .collect import copy_program


def strip(folder: Path) -> None:
    for file in folder.iterdir():
        if file.read_bytes().startswith(b"\x7fELF"):
            subprocess.run(["strip", "--strip-unneeded", file], check=True)


def pack(programs: Mapping[str, Path], archive: Path, file_check: Path | None = None) -> None:
    """`programs` names the folders that `collect` made. NAME.tar.xz unpacks to the folder NAME."""
    if not programs:
        sys.exit("error: no program was built, so there is nothing to pack")
    with tempfile.TemporaryDirectory() as temporary:
        batch = Path(temporary) / archive.name.removesuffix(".tar.xz")
        for name, folder in programs.items():
            strip(shutil.copytree(folder, batch / "programs" / name))
        shutil.copy(Path(__file__).with_name("run.py"), batch / "run")
        commands = (json.loads(file.read_text()) for file in batch.rglob("command.json"))
        if file_check and any(command["check"] for command in commands):
            (batch / "tools").mkdir()
            copy_program(file_check, batch / "tools", {})
        archive.parent.mkdir(parents=True, exist_ok=True)
        # Every program holds the same runtime, which one solid stream stores about once.
        tar = ["tar", "--sort=name", "-I", "xz -T1 --lzma2=preset=1,dict=32MiB", "--force-local"]
        subprocess.run([*tar, "-cf", archive, "-C", temporary, f"./{batch.name}"], check=True)
    size = archive.stat().st_size / 2**20
    print(f"{archive}: {len(programs)} programs, {size:.1f} MiB", file=sys.stderr)
    print(f"to run them: python3 -m tarfile -e {archive.name} && {batch.name}/run", file=sys.stderr)
