#include "runtime/Variables.h"

#include "runtime/Access.h"
#include "runtime/Elf.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <utility>

namespace cxo::rt {
namespace {

std::span<const char> bytesAt(const void *Data, std::size_t Size) {
  return {static_cast<const char *>(Data), Size};
}

std::vector<char> copyOf(const void *Data, std::size_t Size) {
  const auto *First = static_cast<const char *>(Data);
  return {First, First + Size};
}

bool hasInitialValue(const abi::Variable &Variable) {
  if (Variable.Initial)
    return std::memcmp(Variable.Host, Variable.Initial, Variable.Size) == 0;
  return std::ranges::all_of(bytesAt(Variable.Host, Variable.Size), [](char C) { return C == 0; });
}

/// A segment has gaps between its objects, which AddressSanitizer forbids `memcpy` to read.
[[gnu::no_sanitize_address]] void copySegment(char *To, const volatile char *From,
                                              std::size_t Size) {
  for (std::size_t Index = 0; Index < Size; ++Index)
    To[Index] = From[Index];
}

} // namespace

void VariableStore::prepare(Module &Code, std::uint64_t KernelIndex) {
  const abi::Kernel &Kernel = Code.Image.Kernels[KernelIndex];
  // Read before the values are, so that a snapshot settles only with its final value.
  const bool Initialised = std::atomic_ref(Code.Image.Initialised).load() != 0;

  const std::scoped_lock Guard(Lock);
  bool Settled = true;
  for (const std::uint32_t Index : Kernel.Variables) {
    const abi::Variable &Variable = Code.Image.Variables[Index];
    Binding &Bound = Bindings[&Variable];
    if (!Bound.Found) {
      Bound.Symbol = Code.addressOf(Variable);
      Bound.Found = true;
      Bound.Settled = !Bound.Symbol || Variable.Size == 0;
    }
    if (!Bound.Settled)
      update(Bound, Variable, Kernel.Name, Initialised);
    Settled &= Bound.Settled;
  }
  Code.Settled[KernelIndex].store(Settled, std::memory_order_release);
}

void VariableStore::update(Binding &Bound, const abi::Variable &Variable, const char *Kernel,
                           bool Initialised) {
  switch (Variable.Kind) {
  case abi::VariableKind::Snapshot:
    refreshCopy(Bound, Variable, Kernel);
    Bound.Settled = Initialised;
    if (Bound.Settled)
      Bound.Copied = std::vector<char>();
    return;
  case abi::VariableKind::Watched:
    refreshCopy(Bound, Variable, Kernel);
    return;
  case abi::VariableKind::Global:
    aimAtInstance(Bound, Variable, Variable.Host);
    Bound.Settled = true;
    return;
  case abi::VariableKind::Static:
    if (!hasInitialValue(Variable))
      refuse(error_kind::invalid_launch, Kernel, "host code has changed the static variable '",
             Variable.Name, "', of which the device has its own instance; pass the value as an ",
             "argument, or use a cxo::device_global");
    aimAtInstance(Bound, Variable, Variable.Initial);
    return;
  case abi::VariableKind::Constant:
    addCopy(Variable, Bound.Symbol);
    Bound.Settled = true;
    return;
  }
}

void VariableStore::addCopy(const abi::Variable &Variable, void *Symbol) {
  Constant &Shared = constant(Variable.Host, Variable.Size);
  Owner.write(Symbol, Shared.Value.data(), Shared.Value.size());
  Shared.Copies.push_back(Symbol);
}

void VariableStore::followConstant(const abi::Variable &Variable, void *Symbol) {
  const std::scoped_lock Guard(Lock);
  addCopy(Variable, Symbol);
}

void VariableStore::refreshCopy(Binding &Bound, const abi::Variable &Variable, const char *Kernel) {
  if (Bound.Filled && std::memcmp(Bound.Copied.data(), Variable.Host, Variable.Size) == 0)
    return;

  std::vector<char> Current = copyOf(Variable.Host, Variable.Size);
  std::vector<char> Translated = Current;
  for (const std::uint64_t Offset : Variable.PointerOffsets) {
    const char *Pointer = nullptr;
    std::memcpy(static_cast<void *>(&Pointer), &Current[Offset], sizeof Pointer);
    if (!Pointer)
      continue;
    Pointer = constantData(Pointer);
    if (!Pointer)
      refuse(error_kind::invalid_launch, Kernel, "the variable '", Variable.Name,
             "' points to host memory, which the device cannot reach; put the data in a ",
             "cxo::buffer and pass that");
    std::memcpy(&Translated[Offset], static_cast<const void *>(&Pointer), sizeof Pointer);
  }

  // Kernels already queued were launched with the old value.
  if (Bound.Filled)
    Owner.drain();
  Owner.write(Bound.Symbol, Translated.data(), Translated.size());
  Bound.Copied = std::move(Current);
  Bound.Filled = true;
}

void VariableStore::aimAtInstance(Binding &Bound, const abi::Variable &Variable,
                                  const void *Initial) {
  if (Bound.Filled)
    return;
  void *Instance = instance(Variable.Host, Initial, Variable.Size, Variable.Align);
  Owner.write(Bound.Symbol, static_cast<const void *>(&Instance), sizeof Instance);
  if (Variable.Size == sizeof(std::uint64_t) && std::strstr(Variable.Symbol, "_ZGV"))
    Guards.insert(Instance);
  Bound.Filled = true;
}

void *VariableStore::instance(const void *Host, const void *Initial, std::size_t Size,
                              std::size_t Align) {
  void *&Instance = Instances[Host];
  if (Instance)
    return Instance;
  std::size_t Room = Size + (Align > detail::buffer_alignment ? Align : 0);
  void *Memory = Owner.allocateForever(Room);
  std::align(Align, Size, Memory, Room);
  Owner.write(Memory, Initial ? Initial : std::vector<char>(Size).data(), Size);
  Instance = Memory;
  return Instance;
}

VariableStore::Constant &VariableStore::constant(const void *Host, std::size_t Size) {
  Constant &Shared = Constants[Host];
  if (Shared.Value.empty())
    Shared.Value = copyOf(Host, Size);
  return Shared;
}

const char *VariableStore::constantData(const char *Host) {
  const auto Segment = constantSegmentAt(Host);
  if (!Segment)
    return nullptr;
  const char *&Copy = Segments[Segment->data()];
  if (!Copy) {
    // The same offset within an aligned unit keeps the alignment of what the segment holds.
    const auto Skew = reinterpret_cast<std::uintptr_t>(Segment->data()) % detail::buffer_alignment;
    std::vector<char> Staged(Skew + Segment->size());
    copySegment(Staged.data() + Skew, Segment->data(), Segment->size());
    void *Memory = Owner.allocateForever(Staged.size());
    Owner.write(Memory, Staged.data(), Staged.size());
    Copy = static_cast<const char *>(Memory) + Skew;
  }
  return Copy + (Host - Segment->data());
}

void VariableStore::reopenGuards() {
  const std::scoped_lock Guard(Lock);
  if (Guards.empty())
    return;
  // A kernel on another stream may hold a guard rightly.
  Owner.drain();
  for (void *Instance : Guards) {
    // The first byte says that the initialiser has finished, and the others that it has begun.
    std::array<char, sizeof(std::uint64_t)> State = {};
    const decltype(State) Open = {};
    Owner.read(State.data(), Instance, State.size());
    if (State[0] == 0 && State != Open)
      Owner.write(Instance, Open.data(), Open.size());
  }
}

void *VariableStore::global(const detail::variable &Variable) {
  const std::scoped_lock Guard(Lock);
  return instance(Variable.host, Variable.host, Variable.size, Variable.alignment);
}

void VariableStore::readConstant(const detail::variable &Variable, void *To) {
  const std::scoped_lock Guard(Lock);
  std::memcpy(To, constant(Variable.host, Variable.size).Value.data(), Variable.size);
}

void VariableStore::writeConstant(const detail::variable &Variable, const void *From) {
  const std::scoped_lock Guard(Lock);
  Constant &Shared = constant(Variable.host, Variable.size);
  Owner.drain();
  std::memcpy(Shared.Value.data(), From, Variable.size);
  for (void *Copy : Shared.Copies)
    Owner.write(Copy, From, Variable.size);
}

} // namespace cxo::rt

void cxo::detail::read_variable(stream &s, const variable &from, void *to) {
  rt::Stream &On = access::get(s);
  On.sync();
  if (from.constant)
    On.Owner.variables().readConstant(from, to);
  else
    On.download(to, On.Owner.variables().global(from), from.size);
}

void cxo::detail::write_variable(stream &s, const variable &to, const void *from) {
  rt::Stream &On = access::get(s);
  if (!to.constant)
    return On.upload(On.Owner.variables().global(to), from, to.size);
  // The write would happen now, and in no replay.
  if (On.isRecording())
    rt::fail(error_kind::invalid_argument, "a graph cannot write a cxo::device_constant; write it ",
             "before the replay, or pass the value in a buffer");
  On.Owner.variables().writeConstant(to, from);
}
