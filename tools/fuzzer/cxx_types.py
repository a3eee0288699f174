"""The C++ types that programs use. support.hpp declares the scalars' names."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Integer:
    name: str
    bits: int
    signed: bool

    @property
    def wrapping(self) -> str:
        """An unsigned type that is at least as wide and is not promoted to int."""
        return f"u{max(self.bits, 32)}" if self in STANDARD else f"u{self.bits}"


@dataclass(frozen=True)
class Real:
    name: str
    suffix: str
    digits: int
    max_exponent: int


@dataclass(frozen=True)
class Vector:
    element: Integer | Real
    size: int

    @property
    def name(self) -> str:
        return f"vec<{self.element.name}, {self.size}>"


@dataclass(frozen=True)
class Array:
    element: "Value"
    size: int


@dataclass(frozen=True)
class Field:
    name: str
    type: "Type"
    width: int | None = None


@dataclass(frozen=True)
class Struct:
    name: str
    fields: tuple[Field, ...]
    packed: bool
    alignment: int | None


Scalar = Integer | Real
Value = Scalar | Vector | Struct
Type = Value | Array

I8, U8, I16, U16, I32, U32, I64, U64, I128, U128 = STANDARD = [
    Integer(f"{'i' if signed else 'u'}{bits}", bits, signed)
    for bits in (8, 16, 32, 64, 128)
    for signed in (True, False)
]
MACHINE = STANDARD[:8]
BIT_PRECISE = [Integer("i24", 24, True), Integer("u37", 37, False), Integer("i71", 71, True)]
BOOL = Integer("bool", 1, False)
F32 = Real("f32", "f", 24, 127)
F64 = Real("f64", "", 53, 1023)
F80 = Real("f80", "L", 64, 16383)


def declare(type_: Type, name: str) -> str:
    if isinstance(type_, Array):
        return f"{type_.element.name} {name}[{type_.size}]"
    return f"{type_.name} {name}"


def scalar_count(type_: Type) -> int:
    if isinstance(type_, Struct):
        return sum(scalar_count(field.type) for field in type_.fields)
    if isinstance(type_, Array | Vector):
        return type_.size * scalar_count(type_.element)
    return 1
