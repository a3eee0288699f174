"""A suite whose one test uses each form of %run."""

import runpy
from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

config.name = "forms"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest(execute_external=True, preamble_commands=[])
config.test_exec_root = lit_config.params["work"]
config.cxo_source_dir = Path(__file__).parents[4]
runpy.run_path(str(config.cxo_source_dir / "test/run_substitution.py"))["define_run"](
    config, lit_config
)
