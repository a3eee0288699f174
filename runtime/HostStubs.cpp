#include "runtime/HostStubs.h"

#include "runtime/Fault.h"

#include <cstdio>
#include <cstdlib>

void cxo_host_misuse(const char *Primitive) noexcept {
  std::fflush(stdout);
  std::fprintf(stderr,
               "cxo: error: host code reached %s, which works only in a kernel\n"
               "help: start a kernel with cxo::launch, and not with a call\n",
               Primitive);
  std::abort();
}

void cxo_host_fault(cxo::detail::site_kind Kind, const char *Text, std::uint64_t A,
                    std::uint64_t B) noexcept {
  std::fflush(stdout);
  std::fprintf(stderr, "cxo: error: a check failed in host code: %s\n",
               cxo::rt::describeCause(Kind, Text, A, B).c_str());
  std::abort();
}

// The rest is for host code that another compiler built. Unless it optimises, it keeps the branches
// for a GPU in what also works on the host, such as `cxo::half`.

void __cxo_ptx(const char *, const char *, std::uint32_t, void *const *) noexcept {
  cxo_host_misuse("inline PTX");
}

void __cxo_require(const char *feature, const char *, unsigned) noexcept {
  cxo_host_misuse(feature);
}

void __cxo_unroll(unsigned) noexcept {}

void __cxo_fault(cxo::detail::site_kind kind, const char *text, std::uint64_t a,
                 std::uint64_t b) noexcept {
  cxo_host_fault(kind, text, a, b);
}
