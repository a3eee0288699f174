"""Has gdb show the elements of slices and shared arrays. `cxo debug` loads it."""

from __future__ import annotations

from collections.abc import Iterator

import gdb  # type: ignore


class Elements:
    """The interface that gdb asks of a pretty-printer."""

    def __init__(self, kind: str, first: gdb.Value, count: int) -> None:
        self._kind, self._first, self._count = kind, first, count

    def to_string(self) -> str:
        return f"{self._kind} of {self._count}"

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        return ((f"[{index}]", self._first[index]) for index in range(self._count))

    def display_hint(self) -> str:
        return "array"


def printer_for(value: gdb.Value) -> Elements | None:
    if value.type.code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    kind = value.type.strip_typedefs().unqualified()
    name = kind.tag or ""
    if not name.endswith(">"):
        return None
    if name.startswith("cxo::slice<"):
        return Elements("slice", value["data_"], int(value["size_"]))
    if name.startswith("cxo::shared_array<") and value.address is not None:
        element = kind.template_argument(0)
        first = value["storage_"].address.cast(element.pointer())
        return Elements("shared_array", first, value["storage_"].type.sizeof // element.sizeof)
    return None


gdb.pretty_printers.append(printer_for)
