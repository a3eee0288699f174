"""Defines `%run`, which starts a program and keeps a copy for tools/gpu-batch. See docs/testing.md.

`--param arch=LIST` makes `%cxx` build for that list. `--param collect-only` builds the tests that
need a GPU too, starts only those programs whose output the rest of the test may read, and ends each
test at its last `%run`.
"""

import shlex
import sys
from pathlib import Path
from typing import Any

from lit.TestingConfig import SubstituteCaptures

FOLDER = '"%t.batch"'
WORDS = r"""(?:'[^']*'|"[^"]*"|[^|;&<>()'"])*?"""
START = r"(?P<expect>\bnot\s+(?:--crash\s+)?)?%run\b"
# A command whose verdict another machine can reach: its status, and FileCheck on its output.
WHOLE = (
    rf"{START}(?P<command>{WORDS})(?P<merge>2>&1\s*)?"
    rf"(?P<pipe>\|\s*(?P<check>FileCheck\b{WORDS}))?(?=$|&&|[;)])"
)


def define_run(config: Any, lit_config: Any) -> None:
    """Call after `%cxx` is defined."""
    if arch := lit_config.params.get("arch"):
        config.substitutions = [
            (name, f"{text} --offload-arch={shlex.quote(arch)}" if name == "%cxx" else text)
            for name, text in config.substitutions
        ]

    script = Path(config.cxo_source_dir) / "tools/batch/collect.py"
    collect = f"{shlex.join([sys.executable, '-S', str(script)])} {FOLDER} '\\g<expect>'"
    checked = r"'\g<merge>' \g<check> :: \g<command>"
    whole = rf"\g<expect>{collect} start {checked} \g<merge> \g<pipe>"
    if "collect-only" in lit_config.params:
        config.available_features.add("gpu")
        config.environment["LAST_RUN_LINE"] = script.name
        whole = f"{collect} keep {checked}"
    config.substitutions += [
        (WHOLE, SubstituteCaptures(whole)),
        (START, SubstituteCaptures(rf"\g<expect>{collect} start '' ::")),
    ]
    config.test_format.preamble_commands.append(f"rm -rf {FOLDER}")
