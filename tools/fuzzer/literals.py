"""Constants, leaning towards the values at which arithmetic goes wrong."""

from random import Random

from .cxx_types import Array, Integer, Real, Struct, Type, Vector


def integer(random: Random, type_: Integer) -> str:
    edge = (1 << random.choice([type_.bits - 1, random.randrange(type_.bits)])) - random.randrange(
        2
    )
    anything = random.getrandbits(type_.bits)
    value = random.choice([random.randint(-3, 9), edge, anything, anything]) % (1 << type_.bits)
    if value >> 64:
        return f"{type_.name}(u128({value >> 64:#x}) << 64 | {value % (1 << 64):#x}u)"
    return f"{type_.name}({value:#x})"


def real(random: Random, type_: Real) -> str:
    if random.random() < 0.04:
        return f"{type_.name}({random.choice(['0.0', '-0.0', 'INFINITY', '-INFINITY', 'NAN'])})"
    if random.random() < 0.3:
        return f"{type_.name}({random.randint(-40, 40) / 4})"
    exponent = random.randint(-8, 12)
    if random.random() < 0.08:
        subnormal = -type_.max_exponent - random.randrange(type_.digits - 2)
        exponent = random.choice([type_.max_exponent, subnormal, 31, 63])
    digits = random.getrandbits(type_.digits)
    sign = random.choice(["", "-"])
    return f"({sign}{digits:#x}p{exponent - type_.digits + 1}{type_.suffix})"


def literal(random: Random, type_: Type) -> str:
    match type_:
        case Integer():
            return integer(random, type_)
        case Real():
            return real(random, type_)
        case Struct():
            return braced(type_, [literal(random, field.type) for field in type_.fields])
        case Array() | Vector():
            return braced(type_, [literal(random, type_.element) for _ in range(type_.size)])


def braced(type_: Array | Vector | Struct, items: list[str]) -> str:
    return f"{'' if isinstance(type_, Array) else type_.name}{{{', '.join(items)}}}"
