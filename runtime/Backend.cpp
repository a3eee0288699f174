#include "runtime/Backend.h"

#include "runtime/Elf.h"
#include "runtime/Fault.h"
#include "runtime/Fork.h"
#include "runtime/Runtime.h"
#include "runtime/Specialize.h"
#include "runtime/Variables.h"
#include "runtime/Watcher.h"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace cxo::rt {
namespace {

constexpr std::size_t SmallestStack = 256;

void printUncaught(const char *Message) {
  std::fflush(stdout);
  std::fprintf(stderr, "cxo: error: %s\nnote: nothing waited for this work with stream.sync()\n",
               Message);
}

[[noreturn]] void failForNoDriver(const Device &Cpu) {
  fail(error_kind::unsupported, "only streams on a GPU are streams of the CUDA driver, and this ",
       "one is on ", Cpu.Info.Id);
}

Module *findModule(abi::Image &Image, const Device &Owner) {
  auto *Found = static_cast<Module *>(std::atomic_ref(Image.Loaded).load());
  while (Found && &Found->Owner != &Owner)
    Found = Found->Next;
  return Found;
}

} // namespace

Module::Module(Device &Owner, abi::Image &Image)
    : Owner(Owner), Image(Image), Settled(Image.Kernels.Size) {}

Module::~Module() = default;

void Stream::upload(void *To, const void *From, std::size_t Size) {
  copy({.To = To, .From = From, .Width = Size});
  // The driver reads pinned memory only when the stream gets there.
  wait();
}

void Stream::download(void *To, const void *From, std::size_t Size) {
  copy({.To = To, .From = From, .Width = Size});
  wait();
}

void *Stream::native() { failForNoDriver(Owner); }

void Stream::close() noexcept {
  if (!Listed) {
    delete this;
    return;
  }
  // While it has work it must stay listed, for `release` to come after that work.
  finish();
  Owner.forget(*this);
}

void Stream::sync() {
  wait();
  if (std::optional<ErrorInfo> Fault = takeFault())
    throw Owner.report(std::move(*Fault));
  afterWait(Owner);
}

void Stream::finish() noexcept {
  if (Owner.health() == Device::Health::Gone)
    return;
  try {
    if (Owner.health() == Device::Health::Working)
      wait();
  } catch (const error &Failure) {
    Owner.reportUncaught(infoOf(Failure));
  } catch (const std::exception &Failure) {
    printUncaught(Failure.what());
  }
  try {
    if (const std::optional<ErrorInfo> Fault = takeFault())
      Owner.reportUncaught(*Fault);
  } catch (const std::exception &Failure) {
    printUncaught(Failure.what());
  }
}

Device::Device(Properties Described)
    : Info(std::move(Described)), StackBytes(Info.DefaultStackBytes),
      HeapBytes(Info.DefaultHeapBytes), Variables(std::make_unique<VariableStore>(*this)) {}

Device::~Device() = default;

void Device::whenReady(std::shared_ptr<Event> Awaited, Completion Then) {
  Watcher::serve(*Awaited, Then);
}

error Device::report(ErrorInfo Fault) {
  toldFaults().add(Fault.Id);
  try {
    if (Fault.Kind == error_kind::fault)
      Variables->reopenGuards();
  } catch (const error &Failure) {
    // A stream that is capturing cannot be waited for. The fault must not be lost to that.
    if (Failure.kind() != error_kind::invalid_argument)
      throw;
  }
  return makeError(std::move(Fault));
}

void Device::reportUncaught(const ErrorInfo &Fault) noexcept {
  if (toldFaults().add(Fault.Id))
    printUncaught(Fault.Message.c_str());
}

Stream *Device::list(std::unique_ptr<Stream> Opened) {
  const std::shared_ptr<Stream> Shared = std::move(Opened);
  Shared->Listed = true;
  const std::scoped_lock Guard(StreamsLock);
  Streams.push_back(Shared);
  return Shared.get();
}

Stream *Device::borrowStream(void *) { failForNoDriver(*this); }

void Device::forget(Stream &Closing) noexcept {
  std::shared_ptr<Stream> Last;
  const std::scoped_lock Guard(StreamsLock);
  const auto Place = std::ranges::find(Streams, &Closing, &std::shared_ptr<Stream>::get);
  Last = std::move(*Place);
  Streams.erase(Place);
}

std::vector<std::shared_ptr<Stream>> Device::liveStreams() {
  const std::scoped_lock Guard(StreamsLock);
  return Streams;
}

void Device::drain() {
  for (const auto &Live : liveStreams())
    Live->wait();
}

void Device::finish() noexcept {
  if (health() == Health::Gone)
    return;
  for (const auto &Live : liveStreams())
    Live->finish();
}

void Device::afterFork() noexcept {
  reopenAfterFork(LoadLock);
  Variables->afterFork();
}

Module &Device::moduleOf(abi::Image &Image) {
  Module *Found = findModule(Image, *this);
  return Found ? *Found : load(Image);
}

Module &Device::load(abi::Image &Image) {
  // Queued kernels, fault records and errors all point into the image.
  pinFileAt(&Image);

  const std::scoped_lock Guard(LoadLock);
  if (Module *Found = findModule(Image, *this))
    return *Found;

  // The CUDA driver may make the heap as it loads a module, whichever kernel is launched.
  auto Allocates = [](const abi::Kernel &Kernel) {
    return ((Kernel.GpuFlags | Kernel.CpuFlags) & detail::uses_heap) != 0;
  };
  if (!HeapFixed && std::ranges::any_of(Image.Kernels, Allocates)) {
    HeapBytes = makeHeap(HeapBytes, HeapChosen);
    HeapFixed = true;
  }

  Module *Made = makeModule(Image).release();
  const std::atomic_ref Head(Image.Loaded);
  void *First = Head.load();
  do
    Made->Next = static_cast<Module *>(First);
  while (!Head.compare_exchange_weak(First, Made));
  return *Made;
}

void Device::setStackBytes(std::size_t Size) {
  if (Size < SmallestStack || Size > Info.Max.StackBytes)
    fail(error_kind::invalid_argument, "a thread's stack on ", Info.Id, " must have from ",
         SmallestStack, " to ", Bytes{Info.Max.StackBytes}, ", not ", Size);
  StackBytes = Size;
}

void Device::setHeapBytes(std::size_t Size) {
  const std::scoped_lock Guard(LoadLock);
  if (HeapFixed && Size != HeapBytes)
    fail(error_kind::invalid_argument, "the heap on ", Info.Id, " is already fixed at ",
         Bytes{HeapBytes}, "; set its size before the first launch");
  if (Size == 0 || Size > Info.MemoryBytes)
    fail(error_kind::invalid_argument, "the heap on ", Info.Id, " must have from 1 to ",
         Bytes{Info.MemoryBytes}, ", not ", Size);
  HeapBytes = Size;
  HeapChosen = true;
}

} // namespace cxo::rt
