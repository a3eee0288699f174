"""Statements that declare, change or hash data. Each returns no lines where it does not apply."""

from . import places
from .context import Place, Scope
from .cxx_types import MACHINE, U8, U32, U64, Array, Struct, Type, Vector, declare
from .expressions import condition, expression


def hashed(text: str, type_: Type) -> str:
    """A statement that adds `text` to the program's result, `h`, skipping padding."""
    if isinstance(type_, Struct):
        return f"hash(h, {text});"
    if isinstance(type_, Array | Vector):
        k = f"k{text.count('[')}"
        inner = hashed(f"{text}[{k}]", type_.element)
        return f"for (int {k} = 0; {k} < {type_.size}; ++{k}) {inner}"
    return f"h.add({text});"


def define(scope: Scope, type_: Type, value: str) -> str:
    """Declares a variable, which is then the last in the scope."""
    name = scope.program.name("v")
    scope.variables.append(Place(name, type_))
    return f"{declare(type_, name)} = {value};"


def variable(scope: Scope) -> list[str]:
    type_: Type = scope.program.value_type()
    if scope.program.chance(0.25) and not isinstance(type_, Array):
        type_ = Array(
            type_, scope.random.randint(2, 3 if isinstance(type_, Struct | Vector) else 9)
        )
    return [define(scope, type_, expression(scope, type_))]


def assignment(scope: Scope) -> list[str]:
    place = places.find(scope, lambda p: p.writable and not isinstance(p.type, Array))
    return [f"{place.text} = {expression(scope, place.type)};"] if place else []


def observation(scope: Scope) -> list[str]:
    return [f"h.add({expression(scope, scope.program.scalar())});"]


def alias(scope: Scope) -> list[str]:
    """A pointer or reference to one of two objects, which may be in different address spaces."""
    first = places.find(scope, lambda p: p.addressable and not isinstance(p.type, Array))
    if first is None or isinstance(first.type, Array):
        return []
    second = places.find(scope, lambda p: p.addressable and p.type == first.type) or first
    writable = first.writable and second.writable
    type_name = f"{'' if writable else 'const '}{first.type.name}"
    name, choice = scope.program.name("p"), condition(scope, 0)
    address = f"{choice} ? &{first.text} : &{second.text}"
    if scope.program.chance(0.5):
        scope.variables.append(Place(f"(*{name})", first.type, writable))
        return [f"{type_name} *{name} = {address};"]
    scope.variables.append(Place(name, first.type, writable))
    return [f"{type_name} &{name} = *({address});"]


def byte_move(scope: Scope) -> list[str]:
    """memmove or memset within an array of integers, in which any bytes are a value."""
    lines = []
    array = places.find(
        scope,
        lambda p: (
            p.writable and p.addressable and isinstance(p.type, Array) and p.type.element in MACHINE
        ),
    )
    if array is None:
        new = Array(scope.random.choice(MACHINE), scope.random.randint(4, 10))
        lines.append(define(scope, new, expression(scope, new)))
        array = scope.variables[-1]
    half = f"(sizeof {array.text} / 2)"

    def amount() -> str:
        fixed = f"{scope.random.choice([0, 1, 2, 3, 4, 8, 16, 24, 32])}u"
        return f"{scope.random.choice([fixed, expression(scope, U32, 0)])} % ({half} + 1)"

    def address() -> str:
        return f"(u8 *){array.text} + {amount()}"

    size = scope.random.choice([half, amount()])
    if scope.program.chance(0.2):
        return [*lines, f"std::memset({address()}, {expression(scope, U8, 0)}, {size});"]
    return [*lines, f"std::memmove({address()}, {address()}, {size});"]


def type_pun(scope: Scope) -> list[str]:
    """Writes one member of a union, and reads it as another through memcpy or bit_cast."""
    written, read = scope.random.choice(MACHINE), scope.random.choice(MACHINE)
    source, target = Array(written, 64 // written.bits), Array(read, 64 // read.bits)
    union = scope.program.name("pun")
    members = f"{declare(source, 'written')}; {declare(target, 'read')}; f64 real;"
    lines = [f"union {{ {members} }} {union} = {{{expression(scope, source)}}};"]
    if scope.program.chance(0.4):
        return [*lines, define(scope, U64, f"__builtin_bit_cast(u64, {union})")]
    lines.append(define(scope, target, "{}"))
    return [*lines, f"std::memcpy({scope.variables[-1].text}, &{union}, sizeof {union});"]


def alignment_check(scope: Scope) -> list[str]:
    place = places.find(
        scope, lambda p: p.addressable and isinstance(p.type, Struct) and bool(p.type.alignment)
    )
    return [f"h.add(misalignment(&{place.text}));"] if place else []
