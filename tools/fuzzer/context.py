"""What the generator knows at a point in a program."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random

from .cxx_types import Scalar, Struct, Type, Value, Vector

MAX_STEPS = 3000
"""About how many statements one call of a function may execute."""


@dataclass(frozen=True)
class Place:
    """An lvalue. Bit-fields, lanes and members of packed structs are not addressable."""

    text: str
    type: Type
    writable: bool = True
    addressable: bool = True


@dataclass(frozen=True)
class Signature:
    result: Value
    parameters: tuple[tuple[Value, str], ...]
    """Each type with how it is passed: "", "&", "*" or "const &"."""


@dataclass(frozen=True)
class Callee:
    """`pattern` is a call, made after the `setup` lines. Both may hold {args}, {choice} (some u32)
    and {id} (a number for naming variables)."""

    pattern: str
    signature: Signature
    steps: int
    setup: tuple[str, ...] = ()


@dataclass
class Program:
    random: Random
    scalars: list[Scalar]
    uses_library: bool
    vectors: list[Vector] = field(default_factory=list)
    structs: list[Struct] = field(default_factory=list)
    tables: list[Place] = field(default_factory=list)
    callees: list[Callee] = field(default_factory=list)
    numbers: Iterator[int] = field(default_factory=itertools.count)

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def scalar(self) -> Scalar:
        return self.random.choice(self.scalars)

    def value_type(self) -> Value:
        if self.structs and self.chance(0.35):
            return self.random.choice(self.structs)
        if self.vectors and self.chance(0.3):
            return self.random.choice(self.vectors)
        return self.scalar()


@dataclass
class Body:
    """One function being written: its result, the statements left to write and its cost so far."""

    result: Value
    statements_left: int
    steps: int = 0


@dataclass(frozen=True)
class Scope:
    program: Program
    body: Body
    variables: list[Place]
    jumps: tuple[str, ...] = ()
    repeats: int = 1
    depth: int = 0

    @property
    def random(self) -> Random:
        return self.program.random

    def nested(self, *variables: Place, jumps: tuple[str, ...] = (), repeats: int = 1) -> "Scope":
        return replace(
            self,
            variables=[*self.variables, *variables],
            jumps=self.jumps + jumps,
            repeats=self.repeats * repeats,
            depth=self.depth + 1,
        )

    def affords(self, steps: int) -> bool:
        return self.body.steps + steps * self.repeats <= MAX_STEPS

    def spend(self, steps: int) -> None:
        self.body.steps += steps * self.repeats
