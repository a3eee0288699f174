"""Both ends of a call: parameters and arguments."""

from . import places
from .context import Callee, Place, Program, Scope, Signature
from .cxx_types import U32, Value
from .data_statements import define
from .expressions import expression


def random_signature(program: Program) -> Signature:
    passing = ["", "", "", "&", "*", "const &"]
    # Long lists use up x86's registers, which changes how the host passes a struct.
    count = program.random.choice([1, 2, 2, 3, 3, 4, 8])
    parameters = [(program.value_type(), program.random.choice(passing)) for _ in range(count)]
    return Signature(program.value_type(), tuple(parameters))


def parameters(program: Program, signature: Signature) -> tuple[str, list[Place]]:
    """A parameter list, and the variables that it declares."""
    texts, variables = ["Hash &h"], []
    for type_, passing in signature.parameters:
        name = program.name("a")
        texts.append(f"{type_.name} {passing}{name}")
        variables.append(
            Place(f"(*{name})" if passing == "*" else name, type_, passing != "const &")
        )
    return ", ".join(texts), variables


def argument(scope: Scope, type_: Value, passing: str, lines: list[str]) -> str:
    if not passing:
        return expression(scope, type_, 1)
    place = places.find(
        scope, lambda p: p.type == type_ and p.addressable and (p.writable or passing == "const &")
    )
    if place is None:
        lines.append(define(scope, type_, expression(scope, type_, 1)))
        place = scope.variables[-1]
    return f"&{place.text}" if passing == "*" else place.text


def call(scope: Scope, callee: Callee) -> list[str]:
    scope.spend(callee.steps)
    lines: list[str] = []
    arguments = ["h", *(argument(scope, *each, lines) for each in callee.signature.parameters)]
    blanks = {
        "args": ", ".join(arguments),
        "choice": expression(scope, U32, 0),
        "id": scope.program.name(""),
    }
    lines += [line.format(**blanks) for line in callee.setup]
    return [*lines, define(scope, callee.signature.result, callee.pattern.format(**blanks))]


def any_call(scope: Scope) -> list[str]:
    callees = [callee for callee in scope.program.callees if scope.affords(callee.steps)]
    return call(scope, scope.random.choice(callees)) if callees else []
