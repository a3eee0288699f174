"""Suites that a script of their own in tools/ measures and judges."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .suite import Builder, Command, Report, Suite


def transcript(command: Command) -> Report:
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    text = result.stdout if result.stdout.startswith("|") else f"```text\n{result.stdout}```\n"
    return Report(text, passed=result.returncode == 0)


@dataclass
class LocalScript(Suite):
    """Runs in the repository, with its build of cxo."""

    name: str
    title: str
    command: list[str]
    local = True

    def build(self, builder: Builder, folder: Path) -> None:
        command = [str(builder.root / self.command[0]), *self.command[1:]]
        (folder / "command.json").write_text(json.dumps(command))

    def measure(self, folder: Path, peers: bool) -> Report:
        return transcript(json.loads((folder / "command.json").read_text()))


class Checks(Suite):
    name = "checks"
    title = "Bounds checks beside --unchecked-indexing"

    def build(self, builder: Builder, folder: Path) -> None:
        script = builder.root / "tools/bench-checks"
        options: Command = ["--folder", folder, "--arch", builder.arch, "--cxo", builder.cxo]
        subprocess.run([script, "build", *options], check=True)
        shutil.copy(script, folder)

    def measure(self, folder: Path, peers: bool) -> Report:
        return transcript([folder / "bench-checks", "run", "--folder", folder])
