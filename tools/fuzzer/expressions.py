"""Expressions without side effects. Each has exactly the type that was asked for."""

from . import places
from .context import Scope
from .cxx_types import (
    BOOL,
    F32,
    F80,
    I8,
    MACHINE,
    U32,
    Array,
    Integer,
    Real,
    Scalar,
    Struct,
    Type,
    Vector,
)
from .literals import braced, literal

COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def expression(scope: Scope, type_: Type, depth: int = 2) -> str:
    match type_:
        case Integer() | Real() if depth <= 0 or scope.program.chance(0.1):
            return leaf(scope, type_)
        case Integer() if type_ == BOOL:
            return condition(scope, depth - 1)
        case Integer():
            return f"{type_.name}({integer(scope, type_, depth - 1)})"
        case Real():
            return f"{type_.name}({real(scope, type_, depth - 1)})"
        case Vector() if depth > 0:
            return f"{type_.name}({vector(scope, type_, depth - 1)})"
        case _:
            return aggregate(scope, type_)


def convert(text: str, source: Scalar, target: Scalar) -> str:
    if isinstance(source, Real) and isinstance(target, Integer) and target != BOOL:
        limit = f"0x1p{min(target.bits - target.signed, 127)}{source.suffix}"
        return f"to_integer<{target.name}>({text}, {limit})"
    return f"{target.name}({text})"


def leaf(scope: Scope, type_: Scalar) -> str:
    place = None
    if scope.program.chance(0.85):
        if scope.program.chance(0.6):
            place = places.find(scope, lambda p: p.type == type_)
        place = place or places.find(scope, lambda p: isinstance(p.type, Scalar))
    if place is None:
        return literal(scope.random, type_)
    assert isinstance(place.type, Scalar)
    if isinstance(type_, Real) and isinstance(place.type, Integer) and scope.program.chance(0.6):
        return f"{type_.name}(i16({place.text}))"  # Large values soon multiply to infinity.
    return convert(place.text, place.type, type_)


def aggregate(scope: Scope, type_: Array | Vector | Struct) -> str:
    copies = not isinstance(type_, Array) and scope.program.chance(0.7)
    if copies and (place := places.find(scope, lambda p: p.type == type_)):
        return place.text
    if isinstance(type_, Struct):
        return braced(type_, [expression(scope, field.type, 0) for field in type_.fields])
    return braced(type_, [expression(scope, type_.element, 0) for _ in range(type_.size)])


def condition(scope: Scope, depth: int = 1) -> str:
    random = scope.random
    if depth > 0 and scope.program.chance(0.25):
        operator = random.choice(["&&", "||", "!="])
        return f"({condition(scope, depth - 1)} {operator} {condition(scope, depth - 1)})"
    if scope.program.chance(0.35):
        return f"bool({expression(scope, U32, depth)} & {1 << random.randrange(4)})"
    type_ = scope.program.scalar()
    left, right = expression(scope, type_, depth), expression(scope, type_, 0)
    return f"({left} {random.choice(COMPARISONS)} {right})"


def conversion(scope: Scope, type_: Scalar, depth: int) -> str:
    source = scope.program.scalar()
    return convert(expression(scope, source, depth), source, type_)


def integer(scope: Scope, type_: Integer, depth: int) -> str:
    random = scope.random
    a, b = expression(scope, type_, depth), expression(scope, type_, depth)
    wrapping = type_.wrapping
    count = random.choice([f"u32({b}) % {type_.bits}", str(random.randrange(type_.bits))])
    match random.randrange(14):
        case 0 | 1 | 2 | 3:
            return f"{wrapping}({a}) {random.choice('+-*')} {wrapping}({b})"
        case 4:
            return f"{a} {random.choice('&|^^')} {random.choice(['', '~'])}{b}"
        case 5:
            return random.choice([f"{wrapping}({a}) << {count}", f"{a} >> {count}"])
        case 6:
            return f"{random.choice(['quotient', 'modulo'])}({a}, {b})"
        case 7:
            return f"{a} {random.choice('/%')} {type_.name}({random.randint(2, 127)})"
        case 8:
            return f"{condition(scope, depth)} ? {a} : {b}"
        case 9:
            # Too narrow to overflow, so the optimiser may assume that it does not.
            return f"i64(i32({a})) * i16({b}) {random.choice('+-')} {leaf(scope, U32)}"
        case 10 | 11 if type_ in MACHINE or type_.bits == 128:
            return builtin(scope, type_, a, b)
        case _:
            return conversion(scope, type_, depth)


def builtin(scope: Scope, type_: Integer, a: str, b: str) -> str:
    random, bits = scope.random, type_.bits
    unsigned = f"u{bits}({a})"
    choices = [
        f"__builtin_{random.choice(['clzg', 'ctzg'])}({unsigned}, {bits})",
        f"__builtin_popcountg({unsigned})",
        f"checked_{random.choice(['add', 'sub', 'mul'])}({a}, {b})",
        f"__builtin_elementwise_{random.choice(['min', 'max', 'add_sat', 'sub_sat'])}({a}, {b})",
    ]
    if bits <= 64:
        wide = f"{type_.name[0]}{2 * max(bits, 32)}"
        choices += [
            f"__builtin_rotate{random.choice(['left', 'right'])}{bits}({unsigned}, u8({b}))",
            f"__builtin_bitreverse{bits}({unsigned})",
            f"__builtin_bswap{max(bits, 16)}({unsigned})",
            f"{wide}({a}) * {b} >> {bits}",
        ]
    return random.choice(choices)


def real(scope: Scope, type_: Real, depth: int) -> str:
    random = scope.random
    a, b = expression(scope, type_, depth), expression(scope, type_, depth)
    match random.randrange(14):
        case 0:
            return f"std::sqrt(std::fabs({a}))"
        case 1:
            return f"-{a}"
        case 2:
            return f"{condition(scope, depth)} ? {a} : {b}"
        case 3 | 4:
            return conversion(scope, type_, depth)
        case 5 if type_ != F80:
            bits = expression(scope, U32 if type_ == F32 else MACHINE[-1], depth)
            return f"__builtin_bit_cast({type_.name}, {bits})"
        case 6 | 7 if type_ != F80:
            return exact_function(scope, type_, a, b)
        case _:
            return f"{a} {random.choice('+-*/')} {b}"


def exact_function(scope: Scope, type_: Real, a: str, b: str) -> str:
    """Those of <cmath> whose result IEEE 754 fixes to the bit."""
    random = scope.random
    return random.choice(
        [
            f"std::{random.choice(['floor', 'ceil', 'trunc', 'round', 'rint'])}({a})",
            f"std::{random.choice(['fmod', 'remainder', 'fdim', 'nextafter'])}({a}, {b})",
            f"std::fma({a}, {b}, {leaf(scope, type_)})",
            f"std::ldexp({a}, {leaf(scope, I8)})",
            f"std::copysign({a}, unless_nan({b}))",
        ]
    )


def vector(scope: Scope, type_: Vector, depth: int) -> str:
    random, element = scope.random, type_.element
    a, b = expression(scope, type_, depth), expression(scope, type_, depth)
    sources = [
        v for v in scope.program.vectors if v.size == type_.size and isinstance(v.element, Integer)
    ]
    match random.randrange(6):
        case 0:
            lanes = ", ".join(str(random.randrange(2 * type_.size)) for _ in range(type_.size))
            return f"__builtin_shufflevector({a}, {b}, {lanes})"
        case 1:
            return f"{a} {random.choice(COMPARISONS)} {b} ? {a} : {expression(scope, type_, 0)}"
        case 2 if sources:
            source = expression(scope, random.choice(sources), depth)
            return f"__builtin_convertvector({source}, {type_.name})"
    if isinstance(element, Real):
        return f"{a} {random.choice('+-*/')} {b}"
    choices = [
        f"{a} {random.choice('&|^')} {b}",
        f"{a} >> ({b} & {element.bits - 1})",
        f"__builtin_elementwise_{random.choice(['min', 'max', 'add_sat', 'sub_sat'])}({a}, {b})",
    ]
    if not element.signed:
        choices += [f"{a} {operator} {b}" for operator in "+-*"]
        choices += [f"{a} << ({b} & {element.bits - 1})", f"{a} / ({b} | 1)"]
    return random.choice(choices)
