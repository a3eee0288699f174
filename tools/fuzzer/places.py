"""Finds lvalues among the variables in scope and their parts."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from .context import Place, Scope
from .cxx_types import Array, Integer, Struct, Vector


def parts(place: Place) -> Iterator[Place]:
    """`place` and everything in it. An index that is still to be chosen reads [@SIZE]."""
    yield place
    type_ = place.type
    if isinstance(type_, Struct):
        for field in type_.fields:
            addressable = place.addressable and not type_.packed and field.width is None
            yield from parts(
                Place(f"{place.text}.{field.name}", field.type, place.writable, addressable)
            )
    elif isinstance(type_, Array | Vector):
        addressable = place.addressable and isinstance(type_, Array)
        text = f"{place.text}[@{type_.size}]"
        yield from parts(Place(text, type_.element, place.writable, addressable))


def index(scope: Scope, size: int) -> str:
    integers = [v for v in scope.variables if isinstance(v.type, Integer) and "@" not in v.text]
    if not integers or scope.program.chance(0.35):
        return str(scope.random.randrange(size))
    return f"u32({scope.random.choice(integers).text}) % {size}"


def find(scope: Scope, wanted: Callable[[Place], bool]) -> Place | None:
    candidates = [part for variable in scope.variables for part in parts(variable) if wanted(part)]
    if not candidates:
        return None
    # Recent variables are likelier, which makes longer chains of dependence.
    place = candidates[max(scope.random.randrange(len(candidates)) for _ in range(2))]
    text, *indices = place.text.split("@")
    for piece in indices:
        size, rest = piece.split("]", 1)
        text += f"{index(scope, int(size))}]{rest}"
    return replace(place, text=text)
