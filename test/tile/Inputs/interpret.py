"""Runs launches on the Tile IR text of their kernels, as NVIDIA's specification defines it.

Usage: interpret.py OUTPUT_OF_CXO_PIPELINE LAUNCHES

Each line of LAUNCHES is a JSON object, as random_kernels.hpp prints it. A launch must leave the
same memory here, or fault here too. Undefined behaviour is a failure, and so are a false `assume`
and two accesses to one place that no token orders, unless both read. An integer quotient by zero is
only unspecified, as it is for cxo's users. It knows the operations that the random kernels need.
"""

import functools
import itertools
import json
import math
import operator
import re
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# A tile is a list of its elements' bits, with None for one that must not be used. A token is a set
# of accesses, as the bits of an integer.
Tile = list[Any]

MOST_STEPS = 10_000
# The stream's state is followed by its record of a fault, whose last word says that it is complete.
STATE, RECORD, STATE_SIZE, READY = 16, 16, 72, 68
LINE = re.compile(
    r"(?:(?P<results>[%\d, ]+) = )?(?P<name>\w+)(?P<operands>(?:,? %\d+)*)(?P<words>[^:]*?)"
    r"(?: : (?P<types>.*?))?(?: \((?P<arguments>%.*)\))?(?P<opens> \{)?"
)
PIECE = re.compile(r"%(\d+): parameter (\d+), byte (\d+)(?:, multiple of (\d+))?(?:, (\d+) (.*))?")


class Failure(Exception):
    operation = ""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


class Type:
    def __init__(self, text: str) -> None:
        self.text = text
        found = re.search(r"<((?:[\d?]+x)*)(ptr<)?[if](\d+)", text)
        extents, pointer, bits = found.groups() if found else ("", "", "0")
        self.shape = [0 if each == "?" else int(each) for each in extents.split("x")[:-1]]
        self.bytes = int(bits) // 8
        self.bits = 64 if pointer else int(bits)


@dataclass
class Operation:
    text: str
    name: str
    results: list[str]
    operands: list[str]
    words: list[str]
    arguments: list[str]
    regions: list[list["Operation"]] = field(default_factory=list)


class Entry:
    def __init__(self, text: str) -> None:
        notes, head, body = re.split(r"^(entry .*)\n", text, flags=re.MULTILINE)
        self.pieces = PIECE.findall(notes)
        self.types: dict[str, Type] = {}
        self.arguments = self.declare(head)
        self.lines = (line for line in map(str.strip, body.splitlines()) if line[0] != "/")
        self.body = self.read_region(set(self.arguments), "")[0]

    def declare(self, text: str) -> list[str]:
        found = re.findall(r"%(\d+): ([\w<>]+)", text)
        self.types.update((name, Type(kind)) for name, kind in found)
        return [name for name, _ in found]

    def read_region(self, visible: set[str], loop: str) -> tuple[list[Operation], str]:
        """Also gives the line that closes the region."""
        region: list[Operation] = []
        while not (text := next(self.lines)).startswith("}"):
            line = LINE.fullmatch(text)
            assert line, text
            results, operands = (re.findall(r"\d+", line[i] or "") for i in ("results", "operands"))
            arguments = self.declare(line["arguments"] or "")
            op = Operation(text, line["name"], results, operands, line["words"].split(), arguments)
            require(visible.issuperset(operands), f"an operand is not in scope: {text}")
            require((op.name, loop) != ("break", "for"), "a 'for' has a 'break'")
            require(op.name != "return" or not loop, "a loop has a 'return'")
            closing = line["opens"] or ""
            while closing.endswith("{"):
                within = loop if op.name == "if" else op.name
                inner, closing = self.read_region(visible.union(arguments), within)
                op.regions.append(inner)
            kinds = re.split(r", (?=tile<|token)", line["types"] or "")
            self.types.update(zip(results, map(Type, kinds), strict=False))
            visible.update(results)
            region.append(op)
        return region, text

    def take_arguments(self, parameters: list[bytes]) -> list[int] | None:
        """None if a launch would not choose this entry."""
        taken = []
        for name, parameter, byte, multiple, limit, side in self.pieces:
            piece = parameters[int(parameter)][int(byte) :][: (self.types[name].bits + 7) // 8]
            value, least = int.from_bytes(piece, "little"), int(limit or 0)
            if value % int(multiple or 1) or value < least or (side == "only" and value > least):
                return None
            taken.append(value)
        return taken


def signed(value: int, bits: int) -> int:
    return value - (value >> bits - 1 << bits)


def to_real(value: int, bits: int) -> float:
    return float(struct.unpack("f" if bits == 32 else "d", value.to_bytes(bits // 8, "little"))[0])


def from_real(value: float, bits: int) -> int:
    try:
        return int.from_bytes(struct.pack("<f" if bits == 32 else "<d", value), "little")
    except OverflowError:
        return from_real(value * math.inf, bits)


def nearest(value: int, bits: int) -> float:
    """A float that rounds to `bits` bits as `value` does, which float(value) may not."""
    dropped = max(value.bit_length() - 50, 0) if bits == 32 else 0
    return float((value >> dropped | bool(value % (1 << dropped))) << dropped)


def quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def number_first(choose: Callable[..., float]) -> Callable[..., float]:
    def chosen(*both: float) -> float:
        numbers = [x for x in both if not math.isnan(x)] or [math.nan]
        return choose(numbers, key=lambda x: (x, math.copysign(1, x)))

    return chosen


def to_whole(rounded: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(rounded(x), x) if math.isfinite(x) else x


RELATIONS = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less_than": operator.lt,
    "less_than_or_equal": operator.le,
    "greater_than": operator.gt,
    "greater_than_or_equal": operator.ge,
}
ON_INTEGERS: dict[str, Callable[..., int]] = {
    **dict.fromkeys(["exti", "trunci", "bitcast", "ptr_to_int", "int_to_ptr", "ptr_to_ptr"], int),
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "negi": operator.neg,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": operator.lshift,
    "shri": operator.rshift,
    "mini": min,
    "maxi": max,
    "absi": abs,
    "divi": quotient,
    "remi": lambda a, b: a - quotient(a, b) * b,
}
ON_REALS: dict[str, Callable[..., float]] = {
    "ftof": float,
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "negf": operator.neg,
    "absf": abs,
    "divf": lambda a, b: a / b if b else a * math.copysign(math.inf, b),
    "remf": lambda a, b: math.fmod(a, b) if b and math.isfinite(a) else math.nan,
    "sqrt": lambda a: math.nan if a < 0 else math.sqrt(a),
    "minf": number_first(min),
    "maxf": number_first(max),
    "floor": to_whole(math.floor),
    "ceil": to_whole(math.ceil),
}


def compute(op: Operation, bits: int, result: Type, elements: Tile) -> int | None:
    """One element of an element-wise operation, whose first operand has `bits` bits."""
    name = op.name
    if name == "select":
        return None if elements[0] is None else elements[2 - elements[0]]
    if None in elements or (name in ("shli", "shri") and elements[1] >= bits):
        return None
    if name == "offset":
        return int(elements[0] + elements[1] * result.bytes) % 2**64
    if name in ON_REALS or name in ("cmpf", "ftoi"):
        reals = [to_real(each, bits) for each in elements]
        if name == "cmpf":
            unordered = any(map(math.isnan, reals))
            return int("unordered" in op.words if unordered else RELATIONS[op.words[0]](*reals))
        if name != "ftoi":
            return from_real(ON_REALS[name](*reals), result.bits)
        least = -(1 << result.bits - 1) if "signed" in op.words else 0
        fits = math.isfinite(reals[0]) and 0 <= int(reals[0]) - least < 1 << result.bits
        return int(reals[0]) % (1 << result.bits) if fits else None
    if "signed" in op.words or name == "absi":
        elements = [signed(each, bits) for each in elements]
    if name == "cmpi":
        return int(RELATIONS[op.words[0]](*elements))
    if name == "itof":
        return from_real(nearest(elements[0], result.bits), result.bits)
    if name in ("divi", "remi") and (elements[1] == 0 or elements == [-(1 << bits - 1), -1]):
        return None
    return ON_INTEGERS[name](*elements) % (1 << result.bits)


def places_in(shape: list[int]) -> list[tuple[int, ...]]:
    return list(itertools.product(*map(range, shape)))


class Block:
    """One block of a launch, while it runs."""

    def __init__(self, entry: Entry, memory: dict[int, bytearray], index: int, count: int) -> None:
        self.types, self.memory, self.index, self.count = entry.types, memory, index, count
        self.values: dict[str, Any] = {}
        self.accesses = self.steps = 0
        # For each byte, its last write, and all its accesses.
        self.history: dict[int, tuple[int, int]] = {}

    def run(self, region: list[Operation], names: list[str], given: Tile) -> tuple[str, Tile]:
        """Gives the name and the operands of the terminator that ends the region."""
        self.values.update(zip(names, given, strict=True))
        for op in region:
            args = [self.values[name] for name in op.operands]
            if op.name in ("yield", "continue", "break", "return"):
                return op.name, args
            try:
                if op.name == "if":
                    require(args[0][0] is not None, "the condition is unspecified")
                    end, results = self.run(op.regions[1 - args[0][0]], [], [])
                    if end != "yield":
                        return end, results
                else:
                    results = getattr(self, f"do_{op.name}", self.map)(op, *args)
            except Failure as failure:
                failure.operation = failure.operation or op.text
                raise
            self.values.update(zip(op.results, results, strict=True))
        raise Failure("a region has no terminator")

    def step(self, op: Operation, given: Tile) -> tuple[str, Tile]:
        self.steps += 1
        require(self.steps < MOST_STEPS, "a loop does not end")
        end, carried = self.run(op.regions[0], op.arguments, given)
        require(end != "yield", "a loop's body ends with 'yield'")
        return end, carried

    def do_loop(self, op: Operation, *given: Tile) -> Tile:
        end, carried = "continue", list(given)
        while end != "break":
            end, carried = self.step(op, carried)
        return carried

    def do_for(self, op: Operation, first: Tile, end: Tile, step: Tile, *given: Tile) -> Tile:
        bits, bounds, carried = self.types[op.arguments[0]].bits, first + end + step, list(given)
        require(None not in bounds, "a bound is unspecified")
        require(signed(step[0], bits) > 0, "the step is not positive")
        require(not op.words, "tileiras miscompiles an unsigned 'for'")
        for i in range(*(signed(each, bits) for each in bounds)):
            carried = self.step(op, [[i % (1 << bits)], *carried])[1]
        return carried

    def map(self, op: Operation, *tiles: Tile) -> Tile:
        bits, result = self.types[op.operands[0]].bits, self.types[op.results[0]]
        return [[compute(op, bits, result, list(each)) for each in zip(*tiles, strict=True)]]

    def do_constant(self, op: Operation) -> Tile:
        kind, text = self.types[op.results[0]], op.words[0]
        bits = from_real(float(text), kind.bits) if "f" in kind.text else int(text)
        return [[bits % (1 << kind.bits)] * math.prod(kind.shape)]

    def do_assume(self, op: Operation, tile: Tile) -> Tile:
        number, bits = int(re.findall(r"\d+", op.words[0])[0]), self.types[op.results[0]].bits
        for x in tile:
            holds = x % number == 0 if "div_by" in op.words[0] else signed(x, bits) >= number
            require(holds, "the assumption is false")
        return [tile]

    def do_get_tile_block_id(self, _: Operation) -> Tile:
        return [[self.index], [0], [0]]

    def do_get_num_tile_blocks(self, _: Operation) -> Tile:
        return [[self.count], [1], [1]]

    def do_iota(self, op: Operation) -> Tile:
        return [list(range(self.types[op.results[0]].shape[0]))]

    def do_reshape(self, _: Operation, tile: Tile) -> Tile:
        return [tile]

    def do_broadcast(self, op: Operation, tile: Tile) -> Tile:
        return self.do_extract(op, tile, *[[0]] * len(self.types[op.results[0]].shape))

    def do_extract(self, op: Operation, tile: Tile, *index: Tile) -> Tile:
        whole, part = self.types[op.operands[0]].shape, self.types[op.results[0]].shape
        axes = list(zip(index, part, whole, strict=True))
        require(all(i[0] is not None and i[0] * p < w for i, p, w in axes), "it has no such part")
        elements = dict(zip(places_in(whole), tile, strict=True))
        places = itertools.product(*([(i[0] * p + k) % w for k in range(p)] for i, p, w in axes))
        return [[elements[place] for place in places]]

    def do_scan(self, op: Operation, tile: Tile) -> Tile:
        require(op.words[0] == f"dim={len(self.types[op.operands[0]].shape) - 1}", "not known")
        width = self.types[op.operands[0]].shape[-1]
        order = -1 if "reverse" in op.words else 1
        sums: Tile = []
        for i, element in enumerate(tile[::order]):
            before = sums[-1] if i % width else int(op.words[-1].removeprefix("identity="))
            sums += self.run(op.regions[0], op.arguments, [[element], [before]])[1][0]
        return [sums[::order]]

    def do_reduce(self, op: Operation, tile: Tile) -> Tile:
        width = self.types[op.operands[0]].shape[-1]
        return [self.do_scan(op, tile)[0][width - 1 :: width]]

    def do_make_token(self, _: Operation) -> Tile:
        return [0]

    def do_join_tokens(self, _: Operation, *tokens: int) -> Tile:
        return [functools.reduce(operator.or_, tokens)]

    def access(self, places: Tile, size: int, token: int, change: Any = None) -> Tile:
        """Gives the old values, and a token. `change(i, old)` is what place `i` is to hold."""
        self.accesses += 1
        this, found = 1 << self.accesses, list[Any]()
        for i, place in enumerate(places):
            if place is False:
                found.append(None)
                continue
            require(place is not None and place % size == 0, "a place is unspecified or misaligned")
            base = max((each for each in self.memory if each <= place), default=STATE)
            require(0 <= place - base <= len(self.memory[base]) - size, "a place is out of bounds")
            span = slice(place - base, place - base + size)
            found.append(int.from_bytes(self.memory[base][span], "little"))
            if change:
                new = change(i, found[-1])
                require(new is not None, "it stores an unspecified value")
                self.memory[base][span] = new.to_bytes(size, "little")
            # The flag of the stream's state may be read at any time.
            for byte in range(place + 4 * (place == STATE), place + size):
                write, every = self.history.get(byte, (0, 0))
                require(not (every if change else write) & ~(token | this), "accesses race")
                self.history[byte] = (this if change else write, every | this)
        return [found, token | this]

    def access_pointers(self, op: Operation, tile: Tile, mask: Tile, *rest: Any) -> Tile:
        require(None not in mask, "the mask is unspecified")
        places = [place if on else False for place, on in zip(tile, mask, strict=True)]
        return self.access(places, self.types[op.operands[0]].bytes, *rest)

    def do_load_ptr_tko(self, op: Operation, at: Tile, mask: Tile, pad: Tile, *token: int) -> Tile:
        found, done = self.access_pointers(op, at, mask, sum(token))
        return [[x if on else other for x, on, other in zip(found, mask, pad, strict=True)], done]

    def do_store_ptr_tko(self, op: Operation, at: Tile, new: Tile, mask: Tile, token: int) -> Tile:
        return self.access_pointers(op, at, mask, token, lambda i, _: new[i])[1:]

    def do_atomic_rmw_tko(self, op: Operation, at: Tile, by: Tile, mask: Tile, token: int) -> Tile:
        combine, end = ON_INTEGERS[f"{op.words[-1]}i"], 1 << self.types[op.results[0]].bits
        return self.access_pointers(op, at, mask, token, lambda i, old: combine(old, by[i]) % end)

    def do_atomic_cas_tko(self, op: Operation, at: Tile, old: Tile, new: Tile, *rest: Any) -> Tile:
        return self.access_pointers(op, at, *rest, lambda i, x: new[i] if x == old[i] else x)

    def do_make_tensor_view(self, op: Operation, address: Tile, *varying: Tile) -> Tile:
        kind, given = self.types[op.results[0]], iter(varying)
        strides = re.findall(r"[\d?]+", kind.text.partition("strides")[2])
        extents = [each or next(given)[0] for each in kind.shape]
        steps = [next(given)[0] if each == "?" else int(each) for each in strides]
        return [(address[0], kind.bytes, extents, steps)]

    def do_make_partition_view(self, _: Operation, view: Any) -> Tile:
        return [view]

    def access_view(self, tile: str, view: Any, rest: tuple[Any, ...], change: Any = None) -> Tile:
        """`rest` is the index, and then a token if there is one."""
        (address, size, extents, strides), shape = view, self.types[tile].shape
        places = [address]
        for (index,), width, extent, stride in zip(rest, shape, extents, strides, strict=False):
            require(index is not None and index * width < extent, "the view has no such tile")
            along = range(index * width, (index + 1) * width)
            places = [p and i < extent and p + i * stride * size for p in places for i in along]
        return self.access(places, size, sum(rest[len(shape) :]), change)

    def do_load_view_tko(self, op: Operation, view: Any, *rest: Any) -> Tile:
        found, done = self.access_view(op.results[0], view, rest)
        pad = 0 if "padding_value=zero" in self.types[op.operands[0]].text else None
        return [[pad if each is None else each for each in found], done]

    def do_store_view_tko(self, op: Operation, new: Tile, view: Any, *rest: Any) -> Tile:
        return self.access_view(op.operands[0], view, rest, lambda i, _: new[i])[1:]


def check(entries: list[Entry], launch: dict[str, Any]) -> None:
    """Every entry that may serve the launch must agree with it."""
    parameters = [bytes.fromhex(each) for each in launch["parameters"]]
    serving = [(e, a) for e in entries if (a := e.take_arguments(parameters)) is not None]
    require(serving, "no entry serves the launch")
    for entry, arguments in serving:
        state = bytearray(struct.pack("<QQ", 0, STATE + RECORD)).ljust(STATE_SIZE, b"\0")
        words = bytearray.fromhex(launch["before"])
        for index in range(launch["blocks"]):
            block = Block(entry, {STATE: state, launch["address"]: words}, index, launch["blocks"])
            block.run(entry.body, entry.arguments, [[each] for each in (*arguments, STATE, 0, 2)])
        require(state[READY] == launch["faults"], "it faults" if state[READY] else "no fault")
        require(launch["faults"] or words.hex() == launch["after"], "the results differ")


def main(pipeline: str, launches: str) -> bool:
    kernels: dict[str, list[Entry]] = {}
    pattern = r"^-- Tile IR of (\w+), .*?\n(.*?^\}$)"
    for name, text in re.findall(pattern, Path(pipeline).read_text(), re.MULTILINE | re.DOTALL):
        kernels.setdefault(name, []).append(Entry(text))
    records = [json.loads(line) for line in Path(launches).read_text().splitlines()]
    failures = 0
    for number, launch in enumerate(records, 1):
        try:
            check(kernels[launch["kernel"]], launch)
        except Failure as failure:
            failures += 1
            print(f"{launch['kernel']}, launch {number}: {failure}\n  {failure.operation}")
    faults = sum(launch["faults"] for launch in records)
    print(f"{len(records)} launches, {faults} faults, {failures} failures")
    return failures != 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
