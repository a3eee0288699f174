"""Takes the samples out of the manual: samples.py SOURCE_ROOT OUT_FOLDER.

A C++ sample with a `main` becomes PAGE-N.cpp, beside PAGE-N.txt, the output that the comment on its
`printf` promises. Any other is cut at its blank lines, and contexts.cpp must put each piece
somewhere. A TOML sample becomes PAGE-N/cxo.toml. A JSON sample must parse. A shell or CMake sample
becomes PAGE-N.sh or PAGE-N.cmake, and options.list pairs each subcommand with the options that it
is shown with.
"""

import json
import re
import shlex
import sys
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

CONTEXTS = Path(__file__).with_name("contexts.cpp")


@dataclass
class Piece:
    page: Path
    line: int
    text: str
    used: bool = False

    def code(self) -> str:
        return f"#line {self.line} {json.dumps(str(self.page))}\n{self.text}\n"


def samples(page: Path, language: str) -> list[Piece]:
    text = page.read_text(encoding="utf-8")
    return [
        Piece(page, text.count("\n", 0, found.start(1)) + 1, found[1])
        for found in re.finditer(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    ]


def cut(sample: Piece) -> list[Piece]:
    return [
        Piece(sample.page, sample.line + sample.text.count("\n", 0, found.start()), found[0])
        for found in re.finditer(r"(?:.+\n)+", sample.text)
    ]


def only_has(piece: Piece, start: str) -> bool:
    return all(line.startswith(start) for line in piece.text.splitlines())


def write_program(sample: Piece, stem: Path) -> None:
    stem.with_suffix(".cpp").write_text(sample.code(), encoding="utf-8")
    promise = re.search(r"printf\(.*\); +// (.+)", sample.text)
    if not promise:
        sys.exit(f"{sample.page}:{sample.line}: say in a comment on the printf what it prints")
    stem.with_suffix(".txt").write_text(promise[1].replace(", ", "\n") + "\n", encoding="utf-8")


def place(pieces: list[Piece]) -> str:
    code = ""
    for piece in pieces:
        if only_has(piece, "#include") or only_has(piece, "//"):
            piece.used = True
            code += piece.code()
    for number, line in enumerate(CONTEXTS.read_text(encoding="utf-8").splitlines(), 1):
        wanted = re.fullmatch(r" *// @(\S+) (.+)", line)
        if not wanted:
            code += f"#line {number} {json.dumps(str(CONTEXTS))}\n{line}\n"
            continue
        found = [each for each in pieces if each.page.stem == wanted[1] and wanted[2] in each.text]
        if len(found) != 1:
            sys.exit(f"{CONTEXTS}:{number}: {len(found)} pieces of that page hold the text")
        found[0].used = True
        code += found[0].code()
    if unused := [each for each in pieces if not each.used]:
        sys.exit("\n".join(f"{each.page}:{each.line}: not placed in {CONTEXTS}" for each in unused))
    return code


def commands(sample: Piece) -> str:
    """The lines after a prompt, if there is one."""
    return "".join(re.findall(r"^\$ (.*\n)", sample.text, re.MULTILINE)) or sample.text


def options(script: str) -> list[str]:
    found = []
    for subcommand, rest in re.findall(r"\bcxo (\w+) (.*)", re.sub(r" #.*", "", script)):
        words = takewhile(lambda word: word not in ("--", "&&", "|"), shlex.split(rest))
        found += [f"{subcommand} {word.split('=')[0]}\n" for word in words if word.startswith("-")]
    return found


def main(root: Path, out: Path) -> None:
    pieces = []
    shown = []
    for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
        for number, sample in enumerate(samples(page, r"(?:cpp|c\+\+)"), 1):
            if "int main(" in sample.text:
                write_program(sample, out / f"{page.stem}-{number}")
            else:
                pieces += cut(sample)
        for number, sample in enumerate(samples(page, "toml"), 1):
            (out / f"{page.stem}-{number}").mkdir()
            (out / f"{page.stem}-{number}/cxo.toml").write_text(sample.text, encoding="utf-8")
        for sample in samples(page, "json"):
            json.loads(sample.text)
        for number, sample in enumerate(samples(page, "(?:sh|console)"), 1):
            (out / f"{page.stem}-{number}.sh").write_text(commands(sample), encoding="utf-8")
            shown += options(commands(sample))
        for number, sample in enumerate(samples(page, "cmake"), 1):
            (out / f"{page.stem}-{number}.cmake").write_text(sample.text, encoding="utf-8")
    (out / "options.list").write_text("".join(shown), encoding="utf-8")
    (out / "pieces.cc").write_text(place(pieces), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
