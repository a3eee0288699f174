"""Writes a program of random tile kernels, which compares each with the host.

Usage: random_kernels.py SEED COUNT > kernels.cpp

Kernel N is the same for any SEED and COUNT that include it. All variables are declared first, so
that a `goto` may go anywhere, and so that a loop's counter outlasts it.
"""

import random
import re
import sys

INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"]
REALS = ["float", "double"]
DEEPEST = 3

# In a form, each field in capitals is replaced by the method of that name. T is the type in hand.
INTEGER_FORMS = [
    "u64(INTEGER) + u64(INTEGER)",
    "u32(SAME) - u32(SAME)",
    "u64(SAME) * u64(INTEGER)",
    "SAME & SAME",
    "SAME | INTEGER",
    "~SAME ^ SAME",
    "SAME >> u32(INTEGER) % 8",
    "CONDITION ? SAME : SAME",
    "-int(CONDITION)",
    "quotient<T>(SAME, SAME)",
    "modulus<T>(SAME, SAME)",
    "shifted<T>(SAME, u8(INTEGER))",
    "saturated<T>(SAME, SAME)",
    "floored<T>(SAME, SAME)",
    "std::min<T>(SAME, SAME)",
    "std::max<T>(SAME, SAME)",
    "std::abs(i16(INTEGER))",
    "std::rotl(std::make_unsigned_t<T>(SAME), i8(INTEGER))",
    "std::popcount(u64(SAME)) + std::countl_zero(std::make_unsigned_t<T>(SAME))",
    "std::countr_zero(u16(SAME)) + __builtin_bswap32(SAME)",
    "(SAME > SAME) - (INTEGER < 9)",
    "whole<T>(REAL)",
    "bits(REAL) >> 20",
    "total(TILE)",
    "pick(TILE, INTEGER)",
    "LOCAL",
    "LOCAL",
    "table[INDEX]",
    "std::end(table)[-1 - INDEX]",
    "VIEW[INDEX]",
]
REAL_FORMS = [
    "REAL + REAL",
    "REAL * REAL - REAL",
    "REAL / REAL",
    "-std::abs(REAL)",
    "INTEGER",
    "CONDITION ? REAL : REAL",
    "std::fmin(REAL, REAL) + 0.0",
    "std::fmod(REAL, T(3))",
    "std::sqrt(REAL)",
    "std::round(REAL) - std::ceil(REAL)",
    "std::rint(REAL) * std::trunc(REAL)",
    "std::copysign(REAL, T(i8(INTEGER)))",
]
TILE_FORMS = [
    "mix(TILE, TILE)",
    "lesser(TILE, TILE)",
    "ratio(TILE, TILE)",
    "running(TILE)",
    "rising(TILE)",
    "by_way_of<ELEMENT>(TILE, i8(INTEGER))",
    "counting(INTEGER)",
    "(CONDITION ? TILE : TILE)",
    "w.fetch(w.block, INDEX % 4)",
    "w.load(INDEX % 2)",
    "part(w.in, INTEGER, INTEGER)",
    "gathered(VIEW, INTEGER)",
    "ring[INDEX % 3]",
]
CONDITION_FORMS = [
    "u32(INTEGER) % 3 == 1",
    "u32(INTEGER) % 3 == 1",
    "INTEGER RELATION INTEGER",
    "COUNTER RELATION SMALL",
    "COUNTER RELATION SMALL",
    "REAL RELATION REAL",
    "!(REAL RELATION REAL)",
    "std::isfinite(REAL)",
    "std::fpclassify(REAL) == FP_NORMAL",
    "std::islessgreater(REAL, REAL)",
    "CONDITION && CONDITION",
    "CONDITION || CONDITION",
    "CONDITION != flag",
    "flag",
]
LOCAL_FORMS = [
    "list[INDEX]",
    "*(list + INDEX + 1 - 1)",
    "std::make_reverse_iterator(list + 1 + INDEX)[0]",
    "std::end(list)[-1 - INDEX]",
    "square[INDEX % 2][INDEX % 3]",
    "points[INDEX % 2].c",
    "(CONDITION ? LOCAL : v_i32)",
    "*cursor",
]
STATEMENT_FORMS = [
    "h = h * 31 + INTEGER;",
    "h = h * 31 + COUNTER;",
    "VARIABLE = INTEGER;",
    "VARIABLE = INTEGER;",
    "v_float = REAL;",
    "v_double = REAL;",
    "flag = CONDITION;",
    "v_u32 = std::exchange(h, h + v_u32);",
    "{ const i32 x = INTEGER; LOCAL = x; }",
    "cursor = CONDITION ? &list[INDEX] : &points[1].c;",
    "points[INDEX % 2] = turned(points[INDEX % 2]);",
    "point_in(VIEW, INDEX).c = turned(point_in(VIEW, INDEX)).c;",
    "s.tint = turned(s.tint);",
    "t = TILE;",
    "p.x = mix(p.x, TILE);",
    "ring[INDEX % 3] = TILE;",
    "std::swap(t, p.y);",
    "p = {p.y, p.x, p.count + 1};",
    "for (row &each : ring) each = mix(each, t);",
    "w.store(INDEX % 2, TILE);",
    "scattered(VIEW, INTEGER, TILE);",
    "t = added(VIEW, INTEGER, TILE);",
    "VIEW[INDEX] = INTEGER;",
]
# These may fault.
RISKY_FORMS = [
    "t = mix(t, w.fetch(1, COUNTER));",
    "t = mix(t, w.fetch(COUNTER + SMALL, s.n / 2));",
    "t = mix(t, w.fetch(w.block, COUNTER + 1));",
    "h += VIEW[COUNTER + 2];",
    "for (int k = 0; pick(w.fetch(2, k), 1) % 4 != 1; ++k) h += k;",
]
# The counter is I. A `goto` may enter these.
LOOP_FORMS = [
    "for (I = SMALL; I < SMALL; ++I)",
    "for (I = 0; I < s.n; ++I)",
    "for (I = 0; I < 3; ++I)",
    "for (I = SMALL; SMALL >= I; I += 2)",
    "for (I = 0; I++ < SMALL;)",
    "for (I = SMALL; I >= 0; --I)",
    "for (I = 0; I < 4 && CONDITION; ++I)",
    "for (I = 0; I < 1 + int(h % 4); ++I)",
    "while (--fuel > 0 && CONDITION)",
]
# In these, the counter is J.
SEALED_LOOP_FORMS = [
    "for (int J = 0; J != s.n; ++J)",
    "for (int J = 0; J < s.m; J += s.m / 3 + s.m % 2 + (s.m == 2))",
    "for (int J = 0; J <= s.n - 1; J += 6 / s.n)",
    "for (int J = INT_MAX - 4; J < INT_MAX - s.n; ++J)",
    "for (u32 J = s.m; J < u32(s.m) + 3; ++J)",
    "for (u32 J = 0; J < u32(s.n); J += 2)",
    "for (u32 J = -3; J != u32(s.n); ++J)",
    "for (i64 J = s.m; J < s.n; J += 1 + w.block)",
    "for (u64 J = w.block; J <= u64(s.n); ++J)",
    "for (u8 J = 254; J != s.n; ++J)",
    "for (i16 J = s.m; J < 3; ++J)",
]

KERNEL = """
void body{number}(const world &w, settings s) {{
  i8 v_i8 = s.small; u8 v_u8 = s.small + w.block; i16 v_i16 = s.medium; u16 v_u16 = s.wide;
  i32 v_i32 = s.m; u32 v_u32 = s.wide >> 3, h = w.block; i64 v_i64 = s.wide; u64 v_u64 = ~s.wide;
  float v_float = s.real; double v_double = s.real / s.n; bool flag = s.flag;
  i32 list[5] = {{s.n, 2, s.m, 4, s.small}}, square[2][3] = {{{{1, s.m}}}}, *cursor = list;
  point points[2] = {{{{1, 2, s.n}}, {{s.small, s.medium, 6}}}};
  row t = counting(h), ring[3] = {{t, row(), counting(s.m)}};
  pair p = {{t, row(s.n)}};
  int fuel = 12, i1 = 1, i2 = 0, i3 = 2;
{body}
  for (const u64 each : {{{results}}})
    h = h * 31 + u32(each) + u32(each >> 32) * 7;
  w.store(0, mix(mix(mix(w.load(0), t), mix(p.x, p.y)), mix(mix(ring[0], ring[1]), ring[2] + h)));
}}

[[cxo::tile_kernel]] void kernel{number}(input in, output out, {alias} scratch own,
                                  {alias} scratch twin, settings s) {{
  cxo::precondition(own.extent(1) % 8 == 0 && (twin.stride(0) & 20) == 0);
  const int block = out.index(0);
  body{number}({{in, &out, {{}}, own[block], twin[block], block}}, s);
}}"""
# The body of kernel 0 is not left to chance.
HARD_CASES = """
  if (s.n > 0) h += *(list + s.n - 1) + *std::prev(&list[s.n]);
  t = mix(t, (ring + 3 - s.n % 3)[-1]);
  for (int j = 0; j < s.m; j += s.m) h = h * 3 + total(w.fetch(0, j));
  for (int j = 0; j < s.n; j += 6 / s.n) t = mix(t, w.fetch(2 / s.n, 1));
  t = rising(t >> (counting(0) * 9U));
  t += ratio(counting(1), row(s.n));
  row *now = &t, *next = &ring[s.n % 3];
  for (int j = 0; j < s.n; ++j) { *next = mix(*now, w.load(j % 2)); std::swap(now, next); }
  if (s.n % 2) goto first; else goto second;
  first: h = h * 3 + 1; if (--fuel > 0) goto both; else goto last;
  second: h = h * 5 + 2; if (--fuel > 0) goto first; else goto last;
  both: if (h % 3) goto first; else goto second;
  last: s.tint = turned(s.tint);
  point_in(w.own, s.n) = point_in(w.twin, 1);
  if (s.n == 4) for (int j = 0; j < s.n; ++j) t += w.fetch(0, j + 1);
  if (s.n == 5) for (int j = 0; total(w.fetch(1, j)) != 77; ++j) ++h;
"""
RESULTS = [
    *(f"u64({each})" for each in ["flag", "p.count", "i2", "i1", "points[0].a", "points[1].b"]),
    *(f"u64(v_{each})" for each in INTEGERS),
    *(f"bits(v_{each})" for each in REALS),
    "u64(list[0] ^ list[3]) + list[4] + square[1][2] + points[1].c + s.tint.r * s.tint.b",
]


class Kernel:
    def __init__(self, number: int) -> None:
        self.number, self.rng = number, random.Random(number)
        self.aliased, self.risky = self.rng.random() < 0.3, self.rng.random() < 0.3
        self.counters = ["s.m"]
        self.depth = self.nesting = self.names = 0
        # The labels that a `goto` may name here, and those that one has named but are not placed.
        self.placed: list[str] = []
        self.awaited: list[str] = []

    def fill(self, forms: list[str], kind: str = "u32", **names: str) -> str:
        def replace(found: re.Match[str]) -> str:
            word = found[0]
            if word == "SAME":
                return self.integer(kind)
            return {"T": kind, **names}.get(word) or str(getattr(self, word.lower())())

        self.nesting += 1
        text = re.sub(r"\b[A-Z]+\b", replace, self.rng.choice(forms))
        self.nesting -= 1
        return text

    def ends(self) -> bool:
        return self.rng.random() < 0.25 * self.nesting + 0.2

    def integer(self, kind: str = "") -> str:
        kind = kind or self.rng.choice(INTEGERS)
        if not self.ends():
            return f"{kind}({self.fill(INTEGER_FORMS, kind)})"
        number = self.rng.choice([0, 1, -1, 2, 7, 127, -128, 255, 2**15, 2**31, -(2**31) - 1])
        leaf = self.rng.choice([self.variable(), f"v_{kind}", "h", self.counter(), number])
        return f"{kind}({leaf})"

    def real(self) -> str:
        kind = self.rng.choice(REALS)
        if not self.ends():
            return f"{kind}({self.fill(REAL_FORMS, kind)})"
        return self.rng.choice(["v_float", "v_double", "s.real", "2.5F", "float(s.m)"])

    def tile(self) -> str:
        return self.rng.choice(["t", "p.x", "p.y"]) if self.ends() else self.fill(TILE_FORMS)

    def condition(self) -> str:
        return f"({self.fill(CONDITION_FORMS)})"

    def local(self) -> str:
        return self.fill(LOCAL_FORMS)

    def index(self) -> str:
        return f"int(u32({self.integer()}) % 5)"

    def element(self) -> str:
        return self.rng.choice(INTEGERS + REALS)

    def variable(self) -> str:
        return f"v_{self.rng.choice(INTEGERS)}"

    def view(self) -> str:
        return self.rng.choice(["w.own", "w.own", "w.twin", "(flag ? w.own : w.twin)"])

    def relation(self) -> str:
        return self.rng.choice(["<", "<=", ">", ">=", "==", "!="])

    def counter(self) -> str:
        return self.rng.choice(self.counters[-2:])

    def small(self) -> str:
        return self.rng.choice(["0", "1", "-2", "3", "s.m", "s.n", "w.block", "(s.n - w.block)"])

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def block(self, exits: list[str], most: int = 3) -> str:
        """`exits` are the statements that may leave it."""
        self.depth += 1
        lines = [self.statement(exits) for _ in range(self.rng.randint(1, most))]
        self.depth -= 1
        return "{\n" + "\n".join(lines) + "\n}"

    def sealed(self, exits: list[str], most: int = 3) -> str:
        """A block that no `goto` enters or leaves."""
        outside, self.placed, self.awaited = (self.placed, self.awaited), [], []
        text = self.block(exits, most) + "".join(f" {label}:;" for label in self.awaited)
        self.placed, self.awaited = outside
        return f"{{ {text} }}"

    def loop(self, exits: list[str]) -> str:
        # A loop with no way out of its own is the kind that becomes a `for`.
        plain = self.rng.random() < 0.5
        inner = ["continue;"] if plain else [*exits, "break;", "continue;"]
        if sealed := self.rng.random() < 0.4:
            name = self.name("j")
            head = self.fill(SEALED_LOOP_FORMS, J=name)
        else:
            name = f"i{self.depth}"
            head = self.fill(LOOP_FORMS, I=name)
        self.counters.append(f"i8({name})" if "INT_MAX" in head else f"int({name})")
        body = self.sealed(inner) if sealed or plain else self.block(inner)
        self.counters.pop()
        return f"{head} {body}"

    def jump(self) -> str:
        if self.placed and self.rng.random() < 0.5:
            return f"if ({self.condition()} && --fuel > 0) goto {self.rng.choice(self.placed)};"
        self.awaited.append(self.name("label"))
        return f"if {self.condition()} goto {self.awaited[-1]};"

    def maze(self, exits: list[str]) -> str:
        """Blocks that jump to one another in any way."""
        *rooms, end = (self.name("room") for _ in range(self.rng.randint(3, 7)))

        def onward() -> str:
            first, second = self.rng.sample(rooms, 2)
            return f"if (u32(h += h >> 3) % 3) goto {first}; else goto {second};"

        ways_out = [f"goto {end};"] * 3 + exits
        lines = [
            f"{room}: h = h * 5 + {number}; {self.fill(STATEMENT_FORMS)} "
            f"if (--fuel < 0) {self.rng.choice(ways_out)} {onward()}"
            for number, room in enumerate(rooms)
        ]
        return "{ " + "\n".join([onward(), *lines, f"{end}:; }}"])

    def statement(self, exits: list[str]) -> str:
        if self.awaited and self.rng.random() < 0.3:
            self.placed.append(label := self.awaited.pop(self.rng.randrange(len(self.awaited))))
            return f"{label}: {self.statement(exits)}"
        kinds = {"simple": 10, "exit": 3, "jump": 1, "risky": 4 * self.risky * (self.depth > 1)}
        if self.depth <= DEEPEST:
            kinds |= {"loop": 5, "if": 3, "switch": 1, "do": 1, "helper": 1, "maze": 1}
        match self.rng.choices(list(kinds), list(kinds.values()))[0]:
            case "exit":
                return f"if {self.condition()} {self.rng.choice(exits)}"
            case "jump":
                return self.jump()
            case "risky":
                return self.fill(RISKY_FORMS)
            case "loop":
                return self.loop(exits)
            case "if":
                return f"if {self.condition()} {self.block(exits)} else {self.block(exits, 1)}"
            case "switch":
                labels = self.rng.sample(["case 0", "case 1", "case 2", "case 4", "default"], 3)
                inner, ends = [*exits, "break;"], ["", "break;"]
                arms = [f"{it}: {self.block(inner, 1)} {self.rng.choice(ends)}" for it in labels]
                return f"switch ({self.index()}) {{ {' '.join(arms)} }}"
            case "do":
                body = self.block([*exits, "break;", "continue;"])
                return f"do {body} while (--fuel > 0 && {self.condition()});"
            case "maze":
                return self.maze(exits)
            case "helper":
                return f"[&] {self.sealed(['return;'])}();"
        return self.fill(STATEMENT_FORMS)

    def write(self) -> str:
        leave = "{ w.store(1, mix(t, p.x) + h); return; }"
        body = "".join(self.sealed([leave], 4) for _ in range(2)) if self.number else HARD_CASES
        alias = "[[cxo::may_alias]]" if self.aliased else ""
        return KERNEL.format(number=self.number, body=body, results=", ".join(RESULTS), alias=alias)


def main(seed: int, count: int) -> None:
    kernels = [Kernel(number) for number in range(seed, seed + count)]
    print('#include "random_kernels.hpp"', *(each.write() for each in kernels), sep="\n")
    print("\nint main() {\n  int failures = 0;")
    for each in kernels:
        name, aliased = f"kernel{each.number}", int(each.aliased)
        print(f'  failures += compare("{name}", launch<{name}>, body{each.number}, {aliased});')
    print("  return failures != 0;\n}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
