"""Statements that use the standard library, and with it the device heap."""

from . import places
from .context import Place, Scope
from .cxx_types import BOOL, I32, I64, MACHINE, U8, U32, Struct, Value
from .data_statements import hashed
from .expressions import expression

MAX_ELEMENTS = 9
CONTAINER_STEPS = 100


def some(scope: Scope, choices: list[str]) -> list[str]:
    return scope.random.sample(choices, scope.random.randint(1, 3))


def filling(scope: Scope) -> tuple[str, Scope]:
    """The head of a loop that runs at least once, and the scope of its body."""
    scope.spend(CONTAINER_STEPS)
    name = scope.program.name("n")
    head = f"for (u32 {name} = {expression(scope, U32, 0)} % {MAX_ELEMENTS - 3} + 1; {name}--;)"
    return head, scope.nested(Place(name, U32, writable=False))


def element_type(scope: Scope) -> Value:
    type_ = scope.program.value_type()
    return U8 if type_ == BOOL else type_


def sequence(scope: Scope) -> list[str]:
    if not scope.affords(CONTAINER_STEPS):
        return []
    type_, name = element_type(scope), scope.program.name("c")
    kind = scope.random.choice(["vector", "vector", "deque", "list"])
    kind = "vector" if isinstance(type_, Struct) else kind
    head, inner = filling(scope)

    def position() -> str:
        return f"std::next({name}.begin(), {expression(scope, U32, 0)} % {name}.size())"

    changes = [
        f"{name}.insert({position()}, {expression(scope, type_, 1)});",
        f"if ({name}.size() > 1) {name}.erase({position()});",
        f"std::reverse({name}.begin(), {name}.end());",
        f"std::rotate({name}.begin(), {position()}, {name}.end());",
        f"{name}.resize({expression(scope, U32, 0)} % {MAX_ELEMENTS} + 1);",
        f"{name} = decltype({name})({position()}, {name}.end());",
    ]
    if type_ in MACHINE:
        changes.append(
            f"{name}.sort();" if kind == "list" else f"std::sort({name}.begin(), {name}.end());"
        )
    return [
        f"std::{kind}<{type_.name}> {name};",
        f"{head} {name}.push_back({expression(inner, type_)});",
        *some(scope, changes),
        f"for (const auto &element : {name}) {hashed('element', type_)}",
    ]


def mapping(scope: Scope) -> list[str]:
    if not scope.affords(CONTAINER_STEPS):
        return []
    key, type_ = scope.random.choice([U8, I32, I64]), element_type(scope)
    name = scope.program.name("c")
    head, inner = filling(scope)
    counter = inner.variables[-1].text
    changes = [
        f"{name}.erase({expression(scope, key, 0)});",
        f"{name}.try_emplace({expression(scope, key, 1)}, {expression(scope, type_, 1)});",
        f"h.add({name}.count({expression(scope, key, 0)}));",
        f"if (!{name}.empty()) {name}.erase({name}.begin());",
    ]
    return [
        f"std::{scope.random.choice(['map', 'unordered_map'])}<{key.name}, {type_.name}> {name};",
        f"{head} {name}[{expression(inner, key, 1)} ^ {counter}] = {expression(inner, type_, 1)};",
        *some(scope, changes),
        f"for (const auto &[key, value] : {name}) {{ h.add(key); {hashed('value', type_)} }}",
    ]


def text(scope: Scope) -> list[str]:
    if not scope.affords(CONTAINER_STEPS):
        return []
    name = scope.program.name("s")
    head, inner = filling(scope)

    def offset() -> str:
        return f"{expression(scope, U32, 0)} % ({name}.size() + 1)"

    changes = [
        f"{name}.insert({offset()}, {name});",
        f"{name}.erase({offset()}, {offset()});",
        f"{name}.replace({offset()}, 3, {offset()}, char({expression(scope, U8, 0)}));",
        f"{name} = {name}.substr({offset()}) + '/' + {name};",
        f"h.add({name}.find({name}.substr({offset()}, 2)));",
        f"h.add({name} < {name}.substr({offset()}));",
    ]
    return [
        f"std::string {name};",
        f"{head} {name} += std::to_string({expression(inner, I64, 1)});",
        *some(scope, changes),
        f"for (char c : {name}) h.add(c);",
    ]


def heap_object(scope: Scope) -> list[str]:
    """A copy on the heap, which later pointers may choose between with the original."""
    source = places.find(scope, lambda p: isinstance(p.type, Value))
    if source is None or not isinstance(source.type, Value):
        return []
    type_name, name = source.type.name, scope.program.name("p")
    scope.variables.append(Place(f"(*{name})", source.type))
    return [
        f"{type_name} *{name} = new {type_name}({source.text});",
        f"const std::unique_ptr<{type_name}> {name}_owner({name});",
    ]
