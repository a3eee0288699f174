"""What a program declares at namespace scope. Each function adds its work to the program."""

from dataclasses import replace

from . import calls
from .context import Body, Callee, Place, Program, Scope, Signature
from .control_flow import function_body, indented
from .cxx_types import MACHINE, U32, Array, Field, Struct, Type, declare, scalar_count
from .data_statements import hashed
from .literals import literal

MAX_FIELD_SCALARS = 8
NOINLINE = "[[gnu::noinline]] "


def random_field(program: Program, name: str, packed: bool) -> Field:
    if program.chance(0.25):
        integer = program.random.choice(MACHINE)
        return Field(name, integer, program.random.randint(1, integer.bits))
    # Copying a misaligned struct or vector would bind a reference to it.
    value = program.scalar() if packed else program.value_type()
    type_: Type = Array(value, program.random.randint(1, 5)) if program.chance(0.2) else value
    return Field(name, type_ if scalar_count(type_) <= MAX_FIELD_SCALARS else program.scalar())


def struct(program: Program) -> list[str]:
    name, packed = program.name("S"), program.chance(0.25)
    alignment = program.random.choice([16, 32, 64, 128]) if program.chance(0.2) else None
    count = program.random.choice([1, 2, 2, 3, 3, 4, 6])
    fields = tuple(random_field(program, f"m{k}", packed) for k in range(count))
    program.structs.append(Struct(name, fields, packed, alignment))
    attributes = "[[gnu::packed]] " * packed + (
        f"[[gnu::aligned({alignment})]] " if alignment else ""
    )
    members = [f"{declare(f.type, f.name)}{f' : {f.width}' if f.width else ''};" for f in fields]
    return [
        f"struct {attributes}{name} {{",
        *indented(members),
        "};",
        f"{NOINLINE * program.chance(0.7)}void hash(Hash &h, const {name} &s) {{",
        *indented([hashed(f"s.{field.name}", field.type) for field in fields]),
        "}",
    ]


def table(program: Program) -> list[str]:
    """A constant table, and sometimes a second one that points into it."""
    name, type_ = program.name("table"), Array(program.value_type(), program.random.randint(2, 6))
    lines = [f"const {declare(type_, name)} = {literal(program.random, type_)};"]
    program.tables.append(Place(name, type_, writable=False))
    if program.chance(0.4):
        addresses = ", ".join(f"&{name}[{program.random.randrange(type_.size)}]" for _ in range(3))
        lines.append(f"const {type_.element.name} *const {name}_index[] = {{{addresses}}};")
        program.tables.append(Place(f"(*{name}_index[@3])", type_.element, writable=False))
    return lines


def new_scope(program: Program, signature: Signature, variables: list[Place]) -> Scope:
    body = Body(signature.result, program.random.randint(1, 4))
    return Scope(program, body, program.tables + variables)


def definition(
    program: Program, signature: Signature, name: str, *members: Place
) -> tuple[list[str], int]:
    """A function's lines and its cost."""
    text, variables = calls.parameters(program, signature)
    scope = new_scope(program, signature, [*members, *variables])
    head = f"{NOINLINE * program.chance(0.7)}{signature.result.name} {name}({text}) {{"
    return [head, *function_body(scope, len(program.tables)), "}"], scope.body.steps


def function(program: Program) -> list[str]:
    name, signature = program.name("fn"), calls.random_signature(program)
    lines, steps = definition(program, signature, name)
    program.callees.append(Callee(f"{name}({{args}})", signature, steps))
    return lines


def recursive_function(program: Program) -> list[str]:
    name, signature = program.name("fn"), calls.random_signature(program)
    text, variables = calls.parameters(program, signature)
    scope = new_scope(program, signature, [Place("depth", U32, writable=False), *variables])

    def recurse(outer: Scope) -> list[str]:
        inner = outer.nested()
        lines = calls.call(inner, Callee(f"{name}(depth - 1, {{args}})", signature, 0))
        lines.append(hashed(inner.variables[-1].text, signature.result))
        return ["if (depth) {", *indented(lines), "}"]

    body = function_body(scope, len(program.tables), recurse)
    program.callees.append(
        Callee(f"{name}({{choice}} % 5, {{args}})", signature, 5 * scope.body.steps)
    )
    return [f"{signature.result.name} {name}(u32 depth, {text}) {{", *body, "}"]


def function_pointers(program: Program) -> list[str]:
    name, signature = program.name("fn"), calls.random_signature(program)
    first, first_steps = definition(program, signature, f"{name}a")
    second, second_steps = definition(program, signature, f"{name}b")
    pattern = program.random.choice(
        [f"{name}[{{choice}} % 2]", f"({{choice}} & 1 ? {name}a : {name}b)"]
    )
    program.callees.append(
        Callee(f"{pattern}({{args}})", signature, max(first_steps, second_steps))
    )
    return [*first, *second, f"constexpr decltype(&{name}a) {name}[] = {{{name}a, {name}b}};"]


def virtual_functions(program: Program) -> list[str]:
    """A base class and two overriders. One has another base first, so it needs thunks."""
    base, signature = program.name("C"), calls.random_signature(program)
    text, _ = calls.parameters(program, signature)
    lines = [f"struct {base} {{ virtual {signature.result.name} act({text}) = 0; }};"]
    callee = Callee(f"({{choice}} & 1 ? ({base} &)x{{id}} : y{{id}}).act({{args}})", signature, 0)
    for variable, bases in (("x", base), ("y", f"Ballast, {base}")):
        member = Place("member", program.value_type())
        method, steps = definition(program, signature, "act", member)
        state = f"{declare(member.type, member.text)} = {literal(program.random, member.type)};"
        lines += [f"struct {base}{variable} : {bases} {{", *indented([state, *method]), "};"]
        setup = (*callee.setup, f"{base}{variable} {variable}{{id}};")
        callee = replace(callee, steps=max(callee.steps, steps), setup=setup)
    program.callees.append(callee)
    return lines
