"""Blocks and the statements that hold them. A loop's body cannot change its counter."""

from collections.abc import Callable
from dataclasses import replace

from . import calls, library, places
from . import data_statements as data
from .context import Body, Callee, Place, Scope
from .cxx_types import MACHINE, U32, Array
from .expressions import condition, expression

MAX_DEPTH = 3
Statement = Callable[[Scope], list[str]]


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def statements(scope: Scope, count: int) -> list[str]:
    lines = []
    kinds = SIMPLE | (COMPOUND if scope.depth < MAX_DEPTH else {})
    kinds |= LIBRARY if scope.program.uses_library else {}
    for _ in range(count):
        scope.body.statements_left -= 1
        scope.spend(1)
        [kind] = scope.random.choices(list(kinds), list(kinds.values()))
        lines += kind(scope) or data.observation(scope)
        if scope.body.statements_left <= 0:
            break
    return lines


def hashed(variables: list[Place]) -> list[str]:
    return [data.hashed(variable.text, variable.type) for variable in variables]


def block(scope: Scope, head: str = "", tail: str = "") -> list[str]:
    """`scope` is the block's own. What the block declares is hashed at its end."""
    outer = len(scope.variables)
    lines = statements(scope, scope.random.randint(1, 3)) + hashed(scope.variables[outer:])
    return [f"{head} {{".strip(), *indented(lines), f"}} {tail}".strip()]


def function_body(scope: Scope, outer: int, ending: Statement | None = None) -> list[str]:
    """Hashes all but the first `outer` variables before returning."""
    lines = statements(scope, scope.body.statements_left)
    if ending:
        lines += ending(scope)
    lines += hashed(scope.variables[outer:])
    return indented([*lines, f"return {expression(scope, scope.body.result)};"])


def branch(scope: Scope) -> list[str]:
    lines = block(scope.nested(), f"if ({condition(scope)})")
    return lines + (block(scope.nested(), "else") if scope.program.chance(0.5) else [])


def loop(scope: Scope) -> list[str]:
    random = scope.random
    trips = random.choice([2, 3, 5, 8, 17]) if scope.repeats < 8 else 2
    name, type_ = scope.program.name("n"), random.choice(MACHINE)
    inner = scope.nested(Place(name, type_, False), jumps=("break;", "continue;"), repeats=trips)
    bound = f"{type_.name}({random.choice([str(trips), f'{expression(scope, U32, 0)} % {trips}'])})"
    start, end = f"{type_.name} {name}", f"{name}_end"
    match random.randrange(3):
        case 0:
            return block(inner, f"for ({start} = 0, {end} = {bound}; {name} < {end}; ++{name})")
        case 1:
            return [f"{start} = {bound};", *block(inner, f"while ({name}--)")]
        case _:
            return [f"{start} = {bound};", *block(inner, "do", f"while ({name}--);")]


def pointer_loop(scope: Scope) -> list[str]:
    array = places.find(scope, lambda p: isinstance(p.type, Array) and p.addressable)
    if array is None or not isinstance(array.type, Array) or scope.repeats > 8:
        return []
    name, size = scope.program.name("p"), array.type.size
    element = Place(f"(*{name})", array.type.element, array.writable)
    inner = scope.nested(element, jumps=("break;", "continue;"), repeats=size)
    start = f"auto *{name} = {array.text}, *{name}_end = {name} + {size}"
    return block(inner, f"for ({start}; {name} != {name}_end; ++{name})")


def switch(scope: Scope) -> list[str]:
    random = scope.random
    span, stride = random.choice([4, 6, 12]), random.choice([1, 1, 1000003])
    labels = [f"case {k * stride}:" for k in random.sample(range(span), random.randint(2, 4))]
    labels.insert(random.randint(0, len(labels)), "default:")
    lines = [f"switch ({expression(scope, U32, 1)} % {span} * {stride}) {{"]
    for label in labels:
        lines += block(scope.nested(), label, random.choice(["break;", "break;", ""]))
    return [*lines, "}"]


def forward_goto(scope: Scope) -> list[str]:
    label = scope.program.name("out")
    inner = scope.nested(jumps=(f"goto {label};",))
    return [*block(inner, f"if ({condition(scope, 0)}) goto {label}; else"), f"{label}:;"]


def irreducible_loop(scope: Scope) -> list[str]:
    """A loop with two ways in."""
    name = scope.program.name("n")
    return [
        f"u32 {name} = {expression(scope, U32, 0)} % 3;",
        f"if ({condition(scope, 0)}) goto {name}_middle;",
        *block(scope.nested(repeats=3), f"{name}_top:"),
        *block(scope.nested(repeats=3), f"{name}_middle:"),
        f"if ({name}--) goto {name}_top;",
    ]


def jump(scope: Scope) -> list[str]:
    if scope.depth == 0:
        return []
    leave = f"return {expression(scope, scope.body.result, 1)};"
    target = scope.random.choice([*scope.jumps * 4, leave])
    # A return skips the hashing of every variable, so it is taken rarely.
    rarely = "h.rarely() && " if target == leave else ""
    return [f"if ({rarely}{condition(scope)}) {target}"]


def closure(scope: Scope) -> list[str]:
    program = scope.program
    name, signature = program.name("lambda"), calls.random_signature(program)
    text, variables = calls.parameters(program, signature)
    capture = scope.random.choice("&=")
    visible = [replace(v, writable=v.writable and capture == "&") for v in scope.variables]
    body = Body(signature.result, scope.random.randint(1, 3))
    inner = Scope(program, body, visible + variables, repeats=scope.repeats, depth=scope.depth + 1)
    inlining = scope.random.choice(["", "__attribute__((noinline)) "])
    holder = "std::function" if program.uses_library and program.chance(0.5) else "auto"
    lines = [f"{holder} {name} = [{capture}]({text}) {inlining}-> {signature.result.name} {{"]
    lines += [*function_body(inner, len(visible)), "};", *data.assignment(scope)]
    return lines + calls.call(
        scope, Callee(f"{name}({{args}})", signature, body.steps // scope.repeats)
    )


SIMPLE: dict[Statement, int] = {
    data.variable: 16,
    data.assignment: 28,
    data.observation: 4,
    data.alias: 8,
    data.byte_move: 4,
    data.type_pun: 2,
    data.alignment_check: 2,
    calls.any_call: 4,
    jump: 8,
}
LIBRARY: dict[Statement, int] = {
    library.sequence: 6,
    library.mapping: 3,
    library.text: 2,
    library.heap_object: 5,
}
COMPOUND: dict[Statement, int] = {
    branch: 6,
    loop: 7,
    pointer_loop: 3,
    switch: 2,
    forward_goto: 2,
    irreducible_loop: 2,
    closure: 2,
}
