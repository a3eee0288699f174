"""Whole programs, and source files of many. A program depends on its seed alone."""

from collections.abc import Sequence
from random import Random

from . import calls, declarations
from .context import Body, Place, Program, Scope
from .control_flow import function_body
from .cxx_types import (
    BIT_PRECISE,
    BOOL,
    F32,
    F64,
    F80,
    I128,
    MACHINE,
    U32,
    U64,
    U128,
    Array,
    Scalar,
    Vector,
    declare,
)
from .literals import literal

INPUT = Place("input", Array(U64, 8), writable=False)
"""Device memory, of which checker.hpp gives each thread its own part."""


def new_program(seed: int) -> Program:
    """Each program leaves out many types, so that the ones it has meet often."""
    random = Random(seed)
    scalars: list[Scalar] = [*random.sample(MACHINE, 4)]
    extras: list[tuple[float, list[Scalar]]] = [
        (0.3, [BOOL]),
        (0.3, [I128, U128]),
        (0.15, [random.choice(BIT_PRECISE)]),
        (0.5, [F32, F32]),
        (0.5, [F64, F64]),
        (0.12, [F80, F80]),
    ]
    for probability, types in extras:
        if random.random() < probability:
            scalars += types
    program = Program(random, scalars, uses_library=random.random() < 0.2)
    if program.chance(0.35):
        size = random.choice([2, 4, 4, 8])
        elements: list[Scalar] = [*MACHINE, F32, F64]
        program.vectors = [Vector(element, size) for element in random.sample(elements, 2)]
    return program


def call_everything(scope: Scope) -> list[str]:
    return [line for callee in scope.program.callees for line in calls.call(scope, callee)]


def entry_points(program: Program, seed: int) -> list[str]:
    """`compute`, the kernel that calls it, and `check`, which compares the two."""
    types = [program.value_type() for _ in range(program.random.randint(1, 4))]
    variables = [Place(program.name("a"), type_) for type_ in types]
    parameters = ", ".join(declare(v.type, v.text) for v in variables)
    names = ", ".join(v.text for v in variables)
    arguments = ", ".join(literal(program.random, type_) for type_ in types)
    visible = [*program.tables, INPUT, Place("thread", U32, writable=False), *variables]
    visible.append(Place("noise", U64))
    scope = Scope(program, Body(U64, program.random.randint(5, 10)), visible)
    return [
        f"u64 body(Hash &h, u32 thread, const u64 *input, {parameters}) {{",
        "  u64 noise = input[0];",
        *function_body(scope, len(program.tables) + 2, call_everything),
        "}",
        f"u64 compute(u32 thread, const u64 *inputs, {parameters}) {{",
        "  Hash h;",
        f"  h.add(body(h, thread, inputs + thread * inputs_each, {names}));",
        "  return h.value;",
        "}",
        "#ifndef HOST_ONLY",
        f"[[cxo::kernel]] void kernel({parameters}, Inputs inputs, Results results) {{",
        "  auto i = cxo::thread::index_1d();",
        f"  if (u64 *result = results.get(i)) *result = compute(u32(i), &inputs[0], {names});",
        "}",
        "#endif",
        f"void check(Checker &checker) {{ CHECK(checker, {seed}, {arguments}); }}",
    ]


def program_lines(seed: int) -> list[str]:
    program = new_program(seed)
    random, lines = program.random, []
    for _ in range(random.randint(1, 3)):
        lines += declarations.struct(program)
    for _ in range(random.randint(0, 2)):
        lines += declarations.table(program)
    kinds = [declarations.function] * 4 + [
        declarations.recursive_function,
        declarations.function_pointers,
        declarations.virtual_functions,
    ]
    for _ in range(random.randint(1, 2)):
        lines += random.choice(kinds)(program)
    return [f"namespace seed_{seed} {{", *lines, *entry_points(program, seed), "}", ""]


def source_file(seeds: Sequence[int]) -> str:
    lines = ['#include "checker.hpp"', ""]
    for seed in seeds:
        lines += program_lines(seed)
    checks = [f"  seed_{seed}::check(checker);" for seed in seeds]
    lines += ["int main() {", "  Checker checker;", *checks, "  return checker.finish();", "}", ""]
    return "\n".join(lines)
