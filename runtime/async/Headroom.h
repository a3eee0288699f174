// Operations nest as deeply as a loop or a recursion makes them, as in `a = (a >> b).start()`, and
// running, abandoning and destroying them recurses as deeply. Other stacks take what a thread's own
// might not hold.
#pragma once

namespace cxo::rt::async {

void callWithHeadroom(void (*Function)(void *), void *Argument) noexcept;

/// Calls one level of such a recursion, on this thread. It must not throw.
template <class Function> void withHeadroom(Function Level) noexcept {
  callWithHeadroom([](void *Called) { (*static_cast<Function *>(Called))(); }, &Level);
}

} // namespace cxo::rt::async
