"""Runs the linters on the repository's files, or on those under the given paths."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# A commit whose whole tree passed clang-tidy, which takes too long to repeat on every run.
TIDY_BASE = ROOT / "tools/checks/tidy-base.txt"
CXX_SUFFIXES = {".cpp", ".h", ".hpp", ".cu"}

Command = list[str | Path]


@dataclass
class Request:
    files: list[Path]
    build: Path
    fix: bool
    whole_tree: bool
    tidy_all: bool

    def with_suffix(self, suffixes: set[str]) -> list[Path]:
        return [file for file in self.files if file.suffix in suffixes]

    def scripts(self, suffix: str, interpreter: bytes) -> list[Path]:
        def has_shebang(file: Path) -> bool:
            first_line = file.read_bytes().partition(b"\n")[0]
            return first_line.startswith(b"#!") and interpreter in first_line

        return [f for f in self.files if f.suffix == suffix or (not f.suffix and has_shebang(f))]


def clang_format(request: Request) -> list[Command]:
    files = request.with_suffix(CXX_SUFFIXES)
    mode = ["-i"] if request.fix else ["--dry-run", "--Werror"]
    return [["clang-format-22", *mode, *files]] if files else []


def is_whole_program(file: Path) -> bool:
    """Whether a source that CMake does not build is meant to compile as it stands."""
    if file.name.startswith("fail_") or "Inputs" in file.parts:
        return False
    return file.parts[0] != "test" or "RUN: split-file" not in file.read_text(errors="replace")


def changed_since_base() -> set[Path] | None:
    """The files that differ from the commit in TIDY_BASE. None if every file must be checked."""
    if not TIDY_BASE.exists():
        return None
    names = b""
    base = TIDY_BASE.read_text().strip()
    for query in (
        ["diff", "--name-only", "-z", base, "--"],
        ["ls-files", "-z", "--others", "--exclude-standard"],
    ):
        result = subprocess.run(["git", *query], capture_output=True, check=False)
        if result.returncode != 0:
            return None
        names += result.stdout
    changed = {Path(os.fsdecode(name)) for name in names.split(b"\0") if name}
    return None if any(file.name == ".clang-tidy" for file in changed) else changed


def clang_tidy(request: Request) -> list[Command]:
    database = json.loads((request.build / "compile_commands.json").read_text())
    built = {Path(entry["file"]).resolve() for entry in database}
    tidy: Command = ["clang-tidy-22", "--quiet"]
    for_users = ["-std=gnu++20", "-D__CXO__", "-Iinclude", "-I.", "-Wno-unknown-attributes"]
    for_users += ["-isystem", "/usr/include/eigen3"]

    commands: list[Command] = []
    files = request.with_suffix({".cpp", ".h", ".hpp"})
    if request.whole_tree:
        changed = None if request.tidy_all else changed_since_base()
        # When every source is checked, headers are checked through those that include them.
        files = [f for f in files if (f.suffix == ".cpp" if changed is None else f in changed)]
    for file in files:
        if file.resolve() in built or file.suffix == ".h":
            commands.append([*tidy, "-p", request.build, file])
        elif is_whole_program(file):
            commands.append([*tidy, file, "--", "-xc++", *for_users])
    return commands


def ruff(request: Request) -> list[Command]:
    files = request.scripts(".py", b"python")
    if not files:
        return []
    if request.fix:
        return [["ruff", "check", "-q", "--fix", *files], ["ruff", "format", "-q", *files]]
    return [["ruff", "check", "-q", *files], ["ruff", "format", "-q", "--diff", *files]]


def mypy(request: Request) -> list[Command]:
    # Scripts in different folders may share a name, which one run of mypy does not allow.
    by_folder: dict[Path, list[Path]] = defaultdict(list)
    for file in request.scripts(".py", b"python"):
        folder = file.parent
        while (folder / "__init__.py").exists():
            folder = folder.parent
        by_folder[folder].append(file)
    return [
        ["mypy", "--no-error-summary", "--cache-dir", request.build / "mypy" / folder, *files]
        for folder, files in by_folder.items()
    ]


def shellcheck(request: Request) -> list[Command]:
    files = request.scripts(".sh", b"sh")
    return [["shellcheck", "--external-sources", *files]] if files else []


LINTERS: dict[str, Callable[[Request], list[Command]]] = {
    "clang-format": clang_format,
    "ruff": ruff,
    "mypy": mypy,
    "shellcheck": shellcheck,
    "clang-tidy": clang_tidy,
}


def passes(command: Command) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if result.returncode != 0:
        print(result.stdout.decode(errors="replace"), end="", flush=True)
    return result.returncode == 0


def list_files(paths: list[Path]) -> list[Path]:
    """The files that .gitignore allows, relative to the root."""
    # An empty repository stands in for the real one, which an unpacked archive lacks.
    with tempfile.TemporaryDirectory() as empty:
        subprocess.run(["git", "init", "--quiet", "--bare", empty], check=True)
        command: Command = ["git", "--git-dir", empty, "--work-tree", ".", "ls-files", "-z"]
        listing = subprocess.check_output([*command, "--others", "--exclude-standard", *paths])
    files = {Path(os.fsdecode(name)) for name in listing.split(b"\0")}
    return sorted(file for file in files if file.is_file())


def linter_names(text: str) -> list[str]:
    names = text.split(",")
    if unknown := set(names) - set(LINTERS):
        raise argparse.ArgumentTypeError(f"{unknown.pop()} is not one of {', '.join(LINTERS)}")
    return names


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/check lint", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--fix", action="store_true", help="reformat, and apply ruff's fixes")
    parser.add_argument("--all", action="store_true", help="run clang-tidy on unchanged files too")
    parser.add_argument("--only", type=linter_names, default=list(LINTERS), metavar="LINTER,...")
    parser.add_argument("--skip", type=linter_names, default=[], metavar="LINTER,...")
    parser.add_argument("paths", type=Path, nargs="*", metavar="PATH")
    options = parser.parse_args()
    paths = [path.absolute() for path in options.paths]
    for path in paths:
        if not path.exists():
            parser.error(f"{path} does not exist")
    build = options.build.resolve()
    os.chdir(ROOT)
    request = Request(
        list_files(paths), build, options.fix, whole_tree=not paths, tidy_all=options.all
    )
    jobs = int(os.environ.get("CXO_JOBS") or len(os.sched_getaffinity(0)))

    clean = True
    for name, linter in LINTERS.items():
        if name not in options.only or name in options.skip:
            continue
        start = time.monotonic()
        # Two commands that rewrite the same files must not run at once.
        with ThreadPoolExecutor(1 if linter is ruff else jobs) as pool:
            results = list(pool.map(passes, linter(request)))
        if results:
            verdict = "clean" if all(results) else "FAILED"
            print(f"{name}: {verdict} ({time.monotonic() - start:.0f} s)", flush=True)
        clean = clean and all(results)
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
