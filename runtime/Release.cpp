#include "runtime/Release.h"

#include "runtime/Error.h"

#include <cstring>

namespace cxo::rt {

const char *thisRelease() noexcept { return CXO_VERSION; }

void checkRelease(const Stamped &State, const char *What) {
  if (State.Release != thisRelease() && std::strcmp(State.Release, thisRelease()) != 0)
    fail(error_kind::invalid_argument, "the ", What, " was made by cxo ", State.Release,
         ", and this code was linked with cxo ", thisRelease(),
         "; link the program and the libraries that it shares handles with by one version");
}

} // namespace cxo::rt
