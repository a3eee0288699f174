"""Writes random loops and indices for random_checks.hpp: random_checks.py SEED COUNT"""

import random
import sys

TYPES = ["i32", "i32", "u32", "u32", "i64", "u64"]


class Body:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.usual = rng.choice(TYPES)
        self.counters: list[str] = []
        self.locals: list[str] = []
        self.names = 0
        # Threads that meet at barriers must agree on every loop and on every way out of one.
        self.waits = rng.random() < 0.3

    def type(self) -> str:
        return self.usual if self.rng.random() < 0.85 else self.rng.choice([*TYPES, "u8"])

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def fixed(self, kind: str) -> str:
        if self.rng.random() < 0.7:
            return f"{kind}(p[{self.rng.randrange(6)}])"
        return f"{kind}({self.rng.choice([0, 1, 1, 2, 3, 4, 7, -1, -2])})"

    def leaf(self, kind: str, uniform: bool) -> str:
        roll = self.rng.random()
        known = self.counters if uniform else self.counters + self.locals
        if known and roll < 0.55:
            return f"{kind}({self.rng.choice(known)})"
        if roll < 0.7:
            places = ["block"] if uniform else ["block", "x", "y"]
            return f"{kind}(e.{self.rng.choice(places)}())"
        return self.fixed(kind)

    def value(self, kind: str, depth: int, uniform: bool = False) -> str:
        if depth == 0:
            return self.leaf(kind, uniform)
        a, b = (self.value(kind, self.rng.randrange(depth), uniform) for _ in range(2))
        fixed, small = self.fixed(kind), self.rng.choice([1, 2, 3, 4])
        forms = {
            f"e.add({a}, {b})": 8,
            f"e.add({a}, {kind}({self.rng.randint(-3, 3)}))": 3,
            f"e.add(e.mul({a}, {fixed}), {b})": 8,
            f"e.sub({a}, {b})": 3,
            f"e.mul({a}, {b})": 1,
            f"{kind}({self.value(self.rng.choice([*TYPES, 'u8']), depth - 1, uniform)})": 2,
            f"std::min({a}, {b})": 1,
            f"std::max({a}, {b})": 1,
            f"std::min(std::max({a}, {kind}(0)), {fixed})": 1,
            f"({a} < {fixed} ? {self.fixed(kind)} : {b})": 1,
            f"{kind}({a} {self.rng.choice(['<<', '>>', '/', '%'])} {small})": 3,
            f"{kind}({a} {self.rng.choice('/%')} ({kind}(p[5] & 7) + 1))": 1,
            f"{kind}({a} & {self.rng.choice([fixed, '~3', '7'])})": 1,
            f"{kind}(~{a})": 0.3,
            f"{kind}(e.load({a}))": 0.3,
        }
        return self.rng.choices(list(forms), list(forms.values()))[0]

    def condition(self, uniform: bool) -> str:
        kind = self.type()
        a = self.value(kind, self.rng.randrange(2), uniform)
        order = self.rng.choice(["<", "<", "<=", ">", ">=", "!="])
        return self.rng.choice(
            [
                f"{a} {order} {self.fixed(kind)}",
                f"{a} {order} {self.leaf(kind, uniform)}",
                f"{a} >= {kind}(0) && {a} < {self.fixed(kind)}",
                f"{a} {order} {self.fixed(kind)} || {self.leaf(kind, uniform)} < {a}",
                f"e.load({a}) > 2",
            ]
        )

    def touches(self) -> str:
        kind, name, which = self.type(), self.name(), self.rng.randrange(2)
        text = f"const {kind} {name} = {self.value(kind, self.rng.randrange(3))};\n"
        self.locals.append(name)
        for offset in self.rng.sample(range(-2, 4), self.rng.choice([1, 1, 1, 2, 3])):
            index = name if self.rng.random() < 0.4 else f"e.add({name}, {kind}({offset}))"
            if self.rng.random() < 0.35:
                text += f"if ({self.condition(False)}) "
            text += f"e.template touch<{which}>({index});\n"
        return text

    def loop(self, depth: int) -> str:
        kind, k, follower = self.type(), self.name(), self.name()
        start, end = (self.value(kind, self.rng.choice([0, 0, 1]), self.waits) for _ in range(2))
        step = self.rng.choice(["1", "1", "1", "2", "3", "4", "p[4]"])
        down = self.rng.random() < 0.25
        order = self.rng.choice([">", ">", ">=", "!="] if down else ["<", "<", "<", "<=", "!="])
        if self.rng.random() < 0.4 and not down:
            start = f"{kind}(0)"
        if self.rng.random() < 0.15:
            end = self.fixed("u64")
        head = (
            f"for ({kind} {k} = {start}, {follower} = {self.fixed(kind)}; {k} {order} {end}; "
            f"{k} = e.{'sub' if down else 'add'}({k}, {kind}({step})), "
            f"{follower} = e.add({follower}, {self.fixed(kind)}))"
        )
        if self.rng.random() < 0.1 and not self.waits:
            # The form of a grid-stride loop.
            offset = self.leaf(kind, False)
            head = (
                f"for ({kind} {follower} = 0, {k}; ({k} = e.add({follower}, {offset})) < {end}; "
                f"{follower} = e.add({follower}, {kind}({step})))"
            )
        exchange = ""
        if self.rng.random() < 0.15:
            # The forms of a reduction by halves and of a scan.
            change = self.rng.choice(
                [f"{k} / 2", f"{k} >> 1", f"{k} / 3", f"e.mul({k}, {kind}(2))"]
            )
            head = (
                f"for ({kind} {k} = {self.value(kind, 0, self.waits)}, {follower} = 0; "
                f"{k} != 0 && {follower} < 5; {k} = {kind}({change}), ++{follower})"
            )
            own = self.leaf(kind, False)
            order, move = self.rng.choice([("<", "add"), ("<=", "add"), (">=", "sub")])
            exchange = f"if ({own} {order} {k}) e.template touch<0>(e.{move}({own}, {k}));\n"
        self.counters += [k, k, k, follower]
        body = exchange + self.block(depth - 1)
        if self.rng.random() < 0.15:
            body = f"if ({self.condition(self.waits)}) break;\n{body}"
        del self.counters[-4:]
        return f"{head} {{\ne.tick();\n{body}{'e.sync();' if self.waits else ''}}}\n"

    def block(self, depth: int) -> str:
        text, before = "", len(self.locals)
        for _ in range(self.rng.choice([1, 1, 2])):
            roll = self.rng.random()
            if depth > 0 and roll < (0.35 if self.counters else 0.8):
                text += self.loop(depth)
            elif depth > 0 and roll > 0.85:
                condition = self.condition(self.waits)
                text += f"if ({condition}) {{\n{self.block(depth - 1)}}}"
                text += f" else {{\n{self.touches()}}}\n"
                self.locals.pop()
            else:
                text += self.touches()
        del self.locals[before:]
        return text


def main() -> None:
    seed, count = map(int, sys.argv[1:])
    rng = random.Random(seed)
    print('#include "random_checks.hpp"')
    for index in range(count):
        print(f"struct body{index} {{ static void run(auto &e, const inputs &p) {{")
        print(f"{Body(rng).block(3)}}} }};")
    print(f"int main() {{\n  tester all({seed});")
    for index in range(count):
        print(f'  all.test<body{index}>("body{index}");')
    print("  return all.finish();\n}")


if __name__ == "__main__":
    main()
