"""Lists what objects share with libcxo_rt, a fact to a line, from Clang's layouts and llvm-nm."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SHARED = re.compile(
    r"cxo::(abi::\w+|rt::ErrorInfo|dim3|launch_config|timing|timing_options|tuning_options"
    r"|problem_size|tensor_map_options|im2col_window|device|stream|event|error|tuner|scheduler"
    r"|cuda_kernel|cuda_module|detail::(allocation|variable|launch_plan|kernel_descriptor|region"
    r"|argument|foreign_argument|range_extent|dlpack_element|dlpack_import|tensor_description"
    r"|written_memory|counted|counted_ptr|strand|step|chain|resumer|task_state|graph_value))"
)
MAY_GROW = {"cxo::abi::CpuCalls", "cxo::rt::ErrorInfo"}


def layouts(dump: str) -> Iterator[str]:
    for record in dump.split("*** Dumping AST Record Layout\n")[1:]:
        name = record.splitlines()[0].split("|")[1].split()[1]
        if not SHARED.fullmatch(name):
            continue
        for offset, member in re.findall(r"^ *(\d+) \|   (\S.*)$", record, re.MULTILINE):
            yield f"{name} at {offset}: {member}"
        if name not in MAY_GROW:
            yield name + " has " + re.findall(r"sizeof=(\d+)", record)[0] + " bytes"


def symbols(listing: str) -> Iterator[str]:
    for name in re.findall(r"^\w+ [Tu] (.*)$", listing, re.MULTILINE):
        if re.match(r"(__)?cxo[_:]", name) and not re.search(r"cxo::(rt|detail::access)::", name):
            yield name


def main() -> None:
    dump, listing = (Path(name).read_text() for name in sys.argv[1:])
    print(*layouts(dump), *sorted(set(symbols(listing))), sep="\n")


if __name__ == "__main__":
    main()
