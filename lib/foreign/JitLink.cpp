#include "foreign/JitLink.h"

#include "support/Error.h"
#include "toolchain/Toolkit.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"

#include <mutex>

using namespace llvm;

namespace cxo {
namespace {

/// The functions of nvJitLink.h, which return 0 for success.
struct Library {
  using Handle = struct Opaque *;
  int (*Create)(Handle *, std::uint32_t, const char **);
  int (*Destroy)(Handle *);
  int (*AddData)(Handle, int, const void *, std::size_t, const char *);
  int (*Complete)(Handle);
  int (*CubinSize)(Handle, std::size_t *);
  int (*Cubin)(Handle, void *);
  int (*LogSize)(Handle, std::size_t *);
  int (*Log)(Handle, char *);
};

/// Its `nvJitLinkInputType`.
int inputTypeOf(ForeignCode::Kind Form) {
  switch (Form) {
  case ForeignCode::Cubin:
    return 1;
  case ForeignCode::Ptx:
    return 2;
  case ForeignCode::LtoIr:
    return 3;
  case ForeignCode::Fatbin:
    return 4;
  case ForeignCode::Bitcode:
    break;
  }
  llvm_unreachable("bitcode is inlined");
}

Expected<Library> openLibrary() {
  Expected<std::string> Path = toolchain::nvJitLink();
  if (!Path)
    return Path.takeError();
  std::string Problem;
  sys::DynamicLibrary File = sys::DynamicLibrary::getPermanentLibrary(Path->c_str(), &Problem);
  if (!File.isValid())
    return failure("cannot load '" + *Path + "': " + Problem);
  const auto Find = [&]<class Function>(Function *&Slot, const std::string &Name) {
    void *Address = File.getAddressOfSymbol(("nvJitLink" + Name).c_str());
    // The first releases have only versioned names.
    if (!Address)
      Address = File.getAddressOfSymbol(("__nvJitLink" + Name + "_12_0").c_str());
    Slot = reinterpret_cast<Function *>(Address);
    return Address != nullptr;
  };
  Library Api{};
  if (Find(Api.Create, "Create") && Find(Api.Destroy, "Destroy") && Find(Api.AddData, "AddData") &&
      Find(Api.Complete, "Complete") && Find(Api.CubinSize, "GetLinkedCubinSize") &&
      Find(Api.Cubin, "GetLinkedCubin") && Find(Api.LogSize, "GetErrorLogSize") &&
      Find(Api.Log, "GetErrorLog"))
    return Api;
  return failure("'" + *Path + "' lacks functions that cxo needs");
}

struct Input {
  std::string Name;
  const ForeignCode *Code;
};

Expected<std::string> link(const Library &Api, const PtxJob &Job, ArrayRef<Input> Inputs,
                           bool WithLto) {
  const std::string Arch = "-arch=" + Job.Arch.name();
  // Its own cache would write to the user's home.
  SmallVector<const char *> Options = {Arch.c_str(), "-no-cache"};
  if (WithLto)
    Options.push_back("-lto");
  if (WithLto && !Job.Options.Fmad)
    Options.push_back("-fma=0");
  Library::Handle Linker = nullptr;
  const scope_exit Close([&] { Api.Destroy(&Linker); });
  const auto Failed = [&](const Twine &What) {
    std::size_t Size = 0;
    std::string Log(Linker && Api.LogSize(Linker, &Size) == 0 ? Size + 1 : 0, '\0');
    if (Size > 0)
      Api.Log(Linker, Log.data());
    std::string Message = ("nvJitLink cannot " + What + " for " + Job.Arch.name()).str();
    for (const StringRef Line : split(StringRef(Log).rtrim('\0'), '\n'))
      if (!Line.trim().empty())
        Message += ("\nnote: " + Line.trim()).str();
    return failure(Message);
  };
  if (Api.Create(&Linker, Options.size(), Options.data()) != 0)
    return Failed("link");
  for (const auto &[Name, Code] : Inputs)
    if (Api.AddData(Linker, inputTypeOf(Code->Form), Code->Bytes.c_str(),
                    Code->Bytes.size() + (Code->Form == ForeignCode::Ptx), Name.c_str()) != 0)
      return Failed("use '" + Name + "'");
  std::size_t Size = 0;
  if (Api.Complete(Linker) != 0 || Api.CubinSize(Linker, &Size) != 0)
    return Failed("link the kernels of '" + Job.File + "'");
  std::string Cubin(Size, '\0');
  if (Api.Cubin(Linker, Cubin.data()) != 0)
    return Failed("link the kernels of '" + Job.File + "'");
  return Cubin;
}

} // namespace

Expected<GpuCode> assembleAndLink(const PtxJob &Job, std::string Ptx, ArrayRef<ForeignFile> Files,
                                  Observer *Watcher) {
  Expected<GpuCode> Made = assembleRelocatable(Job, std::move(Ptx), Watcher);
  if (!Made)
    return Made;
  const ForeignCode Own = {ForeignCode::Cubin, Job.Arch, std::move(Made->Cubin)};
  std::vector<Input> Inputs = {{Job.File, &Own}};
  for (const ForeignFile &File : Files)
    if (const ForeignCode *Code = File.codeFor(Job.Arch);
        Code && Code->Form != ForeignCode::Bitcode)
      Inputs.push_back({File.Name, Code});
  const auto Has = [&](ForeignCode::Kind Form) {
    return any_of(Inputs, [&](const Input &Each) { return Each.Code->Form == Form; });
  };

  static std::mutex OneAtATime;
  const std::scoped_lock Lock(OneAtATime);
  Expected<Library> Api = openLibrary();
  if (!Api)
    return Api.takeError();
  Expected<std::string> Cubin = link(*Api, Job, Inputs, Has(ForeignCode::LtoIr));
  // A fatbin may hold only LTO-IR.
  if (!Cubin && Has(ForeignCode::Fatbin) && !Has(ForeignCode::LtoIr))
    if (std::optional<std::string> Optimised = expectedToOptional(link(*Api, Job, Inputs, true))) {
      consumeError(Cubin.takeError());
      Cubin = std::move(*Optimised);
    }
  if (!Cubin)
    return Cubin.takeError();
  Made->Cubin = std::move(*Cubin);
  Made->Ptx.clear();
  return Made;
}

} // namespace cxo
