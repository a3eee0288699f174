#include "runtime/Fault.h"

#include "runtime/Runtime.h"

#include <cxo/detail/runtime.hpp>

#include <algorithm>

namespace cxo::rt {

static_assert(std::uint64_t{MaxEpoch + 1} << EpochShift <= std::uint64_t{1} << abi::ProofShift);

bool ToldFaults::add(std::uint64_t Id) noexcept {
  if (Id == 0)
    return true;
  if (std::ranges::any_of(Ids, [&](const auto &Told) { return Told == Id; }))
    return false;
  Ids[Count++ % Ids.size()] = Id;
  return true;
}

std::uint64_t newFaultId() { return ++toldFaults().LastId; }

std::string describeCause(detail::site_kind Kind, const char *Text, std::uint64_t A,
                          std::uint64_t B) {
  const bool HasText = Text && *Text;
  const std::string Prefix = HasText ? concat(Text, ": ") : "";
  const auto Signed = static_cast<std::int64_t>(A);
  switch (Kind) {
  case detail::site_kind::bounds:
    return concat(Prefix, "index ", A, " is out of bounds for size ", B,
                  Signed < 0 ? concat("; as a signed number it is ", Signed) : "");
  case detail::site_kind::heap:
    return concat(Prefix, "the device heap has no room for ", Bytes{A},
                  "; cxo::device::set_heap_size makes it larger");
  case detail::site_kind::stack:
    return concat(Prefix, "the stack outgrew ", Bytes{A},
                  "; cxo::device::set_stack_size makes it larger");
  case detail::site_kind::wait:
    return concat(Prefix, "this thread waits for others that never arrive");
  case detail::site_kind::message:
    break;
  }
  return HasText ? Text : "a check failed";
}

ErrorInfo describeFault(const abi::FaultRecord &Record, std::string Cause) {
  constexpr std::uint64_t AddressBits =
      (std::uint64_t{1} << EpochShift) - alignof(detail::kernel_descriptor);
  const auto *Launched =
      reinterpret_cast<const detail::kernel_descriptor *>(Record.Launch & AddressBits);
  const abi::Image &Image = *Launched->Image;
  const abi::Site Unknown = {Image.File, "", 0, detail::site_kind::message};
  const abi::Site &Site = Record.Site < Image.Sites.Size ? Image.Sites[Record.Site] : Unknown;
  if (Cause.empty())
    Cause = describeCause(Site.Kind, Site.Text, Record.A, Record.B);

  ErrorInfo Info = {.Kind = error_kind::fault,
                    .Message = {},
                    .Kernel = Image.Kernels[Launched->Index].Name,
                    .File = Site.File,
                    .Line = Site.Line,
                    .Block = {Record.Block.X, Record.Block.Y, Record.Block.Z},
                    .Thread = {Record.Thread.X, Record.Thread.Y, Record.Thread.Z}};
  Info.Message = concat("kernel '", Info.Kernel, "' faulted at ", Info.File,
                        Info.Line ? concat(":", Info.Line) : "", " in block ", Info.Block,
                        ", thread ", Info.Thread, ": ", Cause);
  return Info;
}

} // namespace cxo::rt

void cxo::detail::throw_misfit(site_kind kind, const char *text, std::size_t a, std::size_t b) {
  rt::fail(error_kind::invalid_argument, rt::describeCause(kind, text, a, b));
}
