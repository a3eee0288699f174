"""Writes random kernels of the kinds whose blocks are merged and whose loops are batched.

Usage: random_blocks.py SEED COUNT > kernels.cpp

No kernel has a race: a thread writes its own elements of `out`, and barriers surround each use of
shared memory. The only check that can fail is that of an index loaded from `at`, and each element
of `at` is read by one thread.
"""

import random
import sys

PLACES = ["bx", "by", "tx", "ty", "me", "g", "n", "cxo::grid::dim().x", "cxo::grid::dim().y"]


class Kernel:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.counters: list[str] = []
        self.loops = rng.random() < 0.6
        self.strides = self.loops and rng.random() < 0.4

    def place(self) -> str:
        """A value that depends on no data."""
        first, second = self.rng.choices(PLACES + self.counters * 3, k=2)
        return self.rng.choice([first, f"({first} + {second})", f"({first} * 3 + {second})"])

    def load(self) -> str:
        index = self.rng.choice(["g", "me", f"{self.place()} % 1024", f"g + {self.place()} % 8"])
        return f"in[{index}]"

    def value(self) -> str:
        own = self.rng.choice("abc")
        return self.rng.choice([own, self.place(), self.load(), f"({own} * 5 ^ {self.load()})"])

    def condition(self) -> str:
        modulus = self.rng.randint(2, 9)
        return self.rng.choice(
            [
                f"{self.value()} % {modulus} != 0",
                f"{self.place()} % {modulus} == 1",
                f"g < n * {self.rng.randint(20, 400)}",
                f"bx > {modulus} && {self.value()} % 3 != 0",
            ]
        )

    def simple(self) -> str:
        own, slot = self.rng.choice("abc"), self.rng.randrange(4)
        return self.rng.choice(
            [
                f"{own} += {self.value()};",
                f"{own} = {own} * 7 + {self.load()};",
                f"out[g * 4 + {slot}] += {self.value()};",
                f"{own} += in[at[g]];",
                f"mine[{self.value()} % 3] = {own}; {own} += mine[{self.place()} % 3];",
                f"add(sums[{self.place()} % 16], {self.value()});",
            ]
        )

    def meeting(self) -> str:
        own, tile = self.rng.choice("abc"), self.rng.choice(["left", "right"])
        store = f"{tile}[me] = {self.rng.choice([self.value(), 'in[me + n]'])};"
        if self.rng.random() < 0.3:
            store += f" if ({self.condition()}) {tile}[me] += {self.place()};"
        if self.rng.random() < 0.25:
            return (
                f"{store} sync(); for (unsigned half = cxo::block::dim().x; half; half /= 2) "
                f"{{ if (me < half) {tile}[me] += {tile}[me + half]; sync(); }} "
                f"{own} += {tile}[0]; sync();"
            )
        if self.rng.random() < 0.25:
            return f"{own} += cxo::warp::shuffle_xor({self.value()}, {self.rng.randint(1, 31)});"
        return f"{store} sync(); {own} += {tile}[{self.place()} % 64]; sync();"

    def strided(self) -> str:
        own, stride = self.rng.choice("abc"), self.rng.choice(["64", "n", "total"])
        integer = self.rng.choice(["int", "unsigned", "std::size_t"])
        if self.rng.random() < 0.5:
            step = self.rng.choice([f"{own} = {own} * 3 + in[i];", "add(sums[in[i] % 16], 1);"])
            limit = f"{integer}({self.place()} % 5 * 200 + n)"
            return f"for ({integer} i = me; i < {limit}; i += {integer}({stride})) {step}"
        step = self.rng.choice(
            [f"{own} = {own} * 3 + in[at[i]];", "out[g * 4 + at[i] % 4] = in[at[i]];"]
        )
        limit = f"{integer}(total * ({self.place()} % 7))"
        return f"for ({integer} i = g; i < {limit}; i += {integer}(total)) {step}"

    def loop(self, depth: int, together: bool) -> str:
        counter = f"k{len(self.counters)}"
        limit = self.rng.choice(["n"] if together else ["n", "n", "n", "tx % 4", "bx % 3"])
        self.counters.append(counter)
        body = f"a += in[{counter} + me]; {self.block(depth + 1, together)}"
        self.counters.pop()
        return f"for (unsigned {counter} = 0; {counter} < {limit}; ++{counter}) {{ {body} }}"

    def statement(self, depth: int, together: bool) -> str:
        """`together` says that all the block's threads get here."""
        roll = self.rng.random()
        if roll < 0.2 and together:
            return self.meeting()
        if roll < 0.45 and depth < 3:
            other = f" else {{ {self.block(depth + 1, False)} }}" if self.rng.random() < 0.4 else ""
            return f"if ({self.condition()}) {{ {self.block(depth + 1, False)} }}{other}"
        if roll < 0.65 and self.loops and depth < 2:
            return self.strided() if self.strides else self.loop(depth, together)
        return self.simple()

    def block(self, depth: int, together: bool) -> str:
        return " ".join(self.statement(depth, together) for _ in range(self.rng.randint(1, 2)))

    def text(self, name: str) -> str:
        lines = [self.statement(0, True) for _ in range(self.rng.randint(1, 3))]
        if self.rng.random() < 0.5:
            lines += [f"if ({self.condition()}) return;", self.statement(0, False)]
        body = "\n  ".join(lines)
        return f"KERNEL({name}) {{\n  PROLOGUE\n  {body}\n  out[g * 4] += a + b * 3 + c * 5;\n}}\n"


def main() -> None:
    seed, count = map(int, sys.argv[1:])
    print('#include "block_kernels.hpp"\n')
    for index in range(count):
        print(Kernel(random.Random(seed * 1000 + index)).text(f"random{index}_"))
    launchers = ", ".join(f"launcher<random{index}_>" for index in range(count))
    print(f"int main() {{ return compare_devices({{{launchers}}}); }}")


main()
