"""Copies a program into a folder of its own, with what it needs on another machine.

As a script this is lit's `%run`:

    collect.py PARENT EXPECT start|keep MERGE [FileCheck WORD...] :: [NAME=VALUE...] PROGRAM WORD...

EXPECT is empty, `not` or `not --crash`. MERGE is empty unless FileCheck reads stderr too.
"""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

# What a GPU machine has of its own.
ASSUMED = re.compile(
    r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|cu\w+|nv.+|nccl|mpi|open-\w+))\.so"
)


def libraries(program: Path, environment: Mapping[str, str]) -> list[tuple[str, Path]]:
    """The name by which each library is asked for, and its file."""
    listing = subprocess.run(
        ["ldd", program], env={**os.environ, **environment}, capture_output=True, check=False
    ).stdout
    found = re.findall(r"^\t(?:(.+) => )?(.*/.+) \(0x", os.fsdecode(listing), re.MULTILINE)
    return [
        (name or path, Path(path)) for name, path in found if not ASSUMED.match(Path(path).name)
    ]


def copy_program(program: Path, folder: Path, environment: Mapping[str, str]) -> None:
    needed = libraries(program, environment)
    for file in [program, *(path for _, path in needed)]:
        contents = file.read_bytes()
        # A library without a soname is asked for by its path here; make that its bare name.
        for name, path in needed:
            old, new = os.fsencode(name) + b"\0", os.fsencode(path.name)
            contents = contents.replace(old, new.ljust(len(old), b"\0"))
        (folder / file.name).write_bytes(contents)
        (folder / file.name).chmod(0o755)


def copy_arguments(words: Sequence[str], folder: Path) -> list[str]:
    """Copies the files that `words` name, and returns the words to use in `folder`."""
    return [f"./{Path(shutil.copy(w, folder)).name}" if os.path.isfile(w) else w for w in words]


def collect(
    folder: Path,
    command: Sequence[str],
    *,
    environment: Mapping[str, str] | None = None,
    expect: str = "success",
    check: Sequence[str] = (),
    check_stderr: bool = False,
) -> None:
    """`expect` is "success", "failure" or "crash". `check` is FileCheck's arguments, if any."""
    folder.mkdir(parents=True)
    program = Path(command[0])
    copy_program(program, folder, environment or {})
    description = {
        "words": [f"./{program.name}", *copy_arguments(command[1:], folder)],
        "environment": environment or {},
        "expect": expect,
        "check": copy_arguments(check, folder),
        "check_stderr": check_stderr,
    }
    (folder / "command.json").write_text(json.dumps(description))


def main(parent: str, expect: str, mode: str, merge: str, *rest: str) -> None:
    split = rest.index("::")
    check, words = rest[1:split], rest[split + 1 :]
    settings = list(itertools.takewhile(lambda word: re.match(r"\w+=", word), words))
    environment = dict(setting.split("=", 1) for setting in settings)
    command = list(words[len(settings) :])
    if not command or not os.path.isfile(command[0]):
        # A signal, so that `not %run` does not take this for the program's own failure.
        print(f"error: %run needs the path of a program: {' '.join(words)}", file=sys.stderr)
        os.kill(os.getpid(), signal.SIGTERM)
    collect(
        Path(parent) / str(len(list(Path(parent).glob("*"))) + 1),
        command,
        environment=environment,
        expect="crash" if "--crash" in expect else "failure" if expect else "success",
        check=check,
        check_stderr=bool(merge),
    )
    if mode == "start":
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execve(command[0], command, os.environ | environment)


if __name__ == "__main__":
    main(*sys.argv[1:])
