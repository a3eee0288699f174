#include "parts.hpp"

static int factor() { return 4; }
int square::sides() const { return factor(); }

box::box() : self(this), value(new int(triple(2))) {}
const box boxed;
int setting = 1;
int *setting_address() { return &setting; }

void declared(int amount) { total.get() += amount; }
[[cxo::kernel]] static void same_name() { total.get() += triple(factor()) + 8; }
void launch_second(cxo::stream &stream) { cxo::launch<same_name>(stream, {}); }
