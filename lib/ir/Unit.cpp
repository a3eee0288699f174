#include "ir/Unit.h"

#include "ir/Marks.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace cxo {

void Unit::report(Diagnostic Found) {
  const bool Repeat = any_of(Diagnostics, [&](const Diagnostic &Earlier) {
    return Earlier.Where.Line == Found.Where.Line && Earlier.Where.File == Found.Where.File &&
           Earlier.Message == Found.Message;
  });
  if (!Repeat)
    Diagnostics.push_back(std::move(Found));
}

void Unit::warn(StringRef Name, Diagnostic Found) {
  if (is_contained(Options.SilencedWarnings, Name))
    return;
  Found.Level = Severity::Warning;
  Found.Message += (" [-Wcxo-" + Name + "]").str();
  report(std::move(Found));
}

bool Unit::failed() const {
  return any_of(Diagnostics, [](const Diagnostic &D) { return D.Level == Severity::Error; });
}

unsigned Unit::siteIndex(const Site &Wanted) {
  const auto [Found, IsNew] = SiteIndices.try_emplace(Wanted, Sites.size());
  if (IsNew)
    Sites.push_back(Wanted);
  return Found->second;
}

Kernel &Unit::kernelOf(const Function &Entry) {
  const std::uint64_t Index = Entry.getFnAttributeAsParsedInteger(mark::Entry);
  if (Index >= Kernels.size())
    Kernels.resize(Index + 1);
  return Kernels[Index];
}

std::uint32_t &Unit::flagsOf(const Function &Entry) {
  Kernel &K = kernelOf(Entry);
  return Device.Gpu ? K.GpuFlags : K.CpuFlags;
}

std::vector<Function *> entryPoints(Module &M) {
  std::vector<Function *> Entries;
  for (Function &F : M)
    if (F.hasFnAttribute(mark::Entry))
      Entries.push_back(&F);
  return Entries;
}

} // namespace cxo
