// Whatever kernels still use and nothing defines cannot run on a device. This refuses each use with
// its call chain, or leaves the file to the link step if another file may have the definition.
#include "ir/LongDouble.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/Support/Regex.h"

using namespace llvm;

namespace cxo {
namespace {

/// A part of the host's libraries. One line of source gets one error for each.
struct Service {
  /// Matches the readable names of its symbols.
  const char *Pattern;
  const char *Name, *Help;
};

constexpr Service Services[] = {
    {"std::(basic_(i|o|io|if|of|f|istring|ostring|string)stream|basic_(stream|file|string)buf|"
     "basic_ios|ios_base|w?c(out|err|log|in)$|(i|o|io)stream|__ostream_insert|__basic_file|endl|"
     "flush|operator<<|operator>>|getline)",
     "iostreams", "print with printf, and build text with snprintf or std::to_chars"},
    {"std::(locale|ctype|numpunct|use_facet|has_facet)|^(set|new|use)locale$", "locales",
     "format numbers with snprintf or std::to_chars"},
    {"std::filesystem|^_*(f(d|re)?open|fclose|fread|fwrite|fflush|fseeko?|ftello?|v?fprintf|"
     "(isoc[0-9]+_)?v?f?scanf|fgets|fputs|f?(get|put)c|getchar|perror|open|close|read|write|lseek|"
     "stat|remove|rename|std(in|out|err))(64|_chk|_2)?$",
     "files", "move the data through a cxo::buffer on the host; printf works in a kernel"},
    {"std::(thread|this_thread|condition_variable|__future|future|__once|__atomic_futex)|"
     "^(pthread_|thrd_|sem_|sched_|__once_proxy|syscall$)",
     "host threads", "a kernel's threads come from its launch; they share data through atomics"},
    {"std::chrono|^(time|clock|clock_gettime|gettimeofday|nanosleep|u?sleep|localtime|gmtime)(_r)?"
     "$",
     "the host's clock", "read the time on the host, and pass it to the kernel"},
    {"std::random_device|^(s?rand|s?random|[dlms]rand48|getrandom|getentropy)$",
     "the host's random state", "give each thread an engine from <random>, seeded by its index"},
};

/// For some names there is better advice than for their service.
constexpr std::pair<const char *, const char *> Remedies[] = {
    {"^_*(v?fprintf|fputs|fflush|perror|std(out|err))(_chk)?$",
     "print with printf, which needs no flush; move data through a cxo::buffer on the host"},
    {"^clock$", "count time in a kernel with cxo::hardware::cycles() or nanoseconds()"},
    {"^strtok$", "use strtok_r, which keeps no state of its own"},
    {"^__atomic_", "std::atomic holds up to 8 bytes in a kernel, and cxo::atomic_ref up to 16"},
    {"^(syscall|sched_yield)$", "to wait for a value to change, use cxo::atomic_ref::wait"},
    {"once", "initialise a const static inside a function, which happens once on each device"},
};

constexpr StringLiteral GuardHelp = "do this on the host, or keep it from kernels behind "
                                    "'if (!cxo::target::is_device())'";

/// Later passes see to these.
bool isSupplied(const GlobalValue &G) {
  StringRef Name = G.getName();
  if (const auto *F = dyn_cast<Function>(&G); F && F->isIntrinsic())
    return true;
  if (Name.starts_with(mark::MathPrefix) || Name.starts_with(mark::NvvmPrefix))
    return true;
  return Name.consume_front(mark::PrimitivePrefix) &&
         (Name.starts_with("cuda_") || Name.starts_with("cpu_thread_") ||
          Name.starts_with("sanitize_") || Name.starts_with("tile") ||
          is_contained({"context", "dynamic_shared", "errno", "fault", "gpu_dynamic_shared",
                        "launch_tag", "ptx", "require", "site"},
                       Name));
}

bool isMissing(const GlobalValue &G) { return G.isDeclaration() && !isSupplied(G); }

struct Refusal {
  std::string Kind, Message, Help;
};

std::string helpFor(StringRef Name, StringRef Usual) {
  for (const auto &[Pattern, Help] : Remedies)
    if (Regex(Pattern).match(Name))
      return Help;
  return Usual.str();
}

/// None if another file may yet define `G`.
std::optional<Refusal> refusalOf(const GlobalValue &G, bool AtLink) {
  if (const std::optional<StringRef> Message = markOf(G, mark::Refusal))
    return Refusal{Message->str(), Message->str(), markOf(G, mark::Help).value_or("").str()};

  const std::string Name = readableName(G.getName());
  const std::string Lead =
      "a kernel cannot " + std::string(isa<Function>(G) ? "call" : "use") + " '" + Name + "'";
  if (is_contained({"__cpu_model", "__cpu_features2", "__cpu_indicator_init"}, Name))
    return Refusal{"cpu", "a kernel cannot ask about the host's processor", GuardHelp.str()};
  if (markOf(G, mark::HostLibrary)) {
    for (const Service &Each : Services)
      if (Regex(Each.Pattern).match(Name))
        return Refusal{Each.Name, Lead + ": a device has no access to " + Each.Name,
                       helpFor(Name, Each.Help)};
    return Refusal{Name, Lead + ", which only the host's library has", helpFor(Name, GuardHelp)};
  }
  if (StringRef(Name).starts_with("cxo::") || G.getName().starts_with(mark::PrimitivePrefix))
    return Refusal{"cxo", Lead + ": streams, buffers and launches belong to host code",
                   "launch kernels from the host, and pass them slices"};
  if (!AtLink)
    return std::nullopt;
  return Refusal{Name, Lead + ": no object or static library that cxo compiled defines it",
                 "compile its source with cxo and link it statically; a kernel cannot reach into a "
                 "shared library"};
}

/// The missing symbols that `I` names, itself or through tables.
GlobalSet missingIn(Instruction &I, ReferenceGraph &Graph) {
  GlobalSet Named;
  for (Value *Operand : I.operand_values())
    collectGlobals(*Operand, Named);
  GlobalSet Reached =
      Graph.reachableFrom(Named.getArrayRef(), [](GlobalValue &G) { return isa<Function>(G); });
  Reached.remove_if([](const GlobalValue *G) { return !isMissing(*G); });
  return Reached;
}

void reportMissing(Module &M, Unit &U) {
  const CallChains Chains(M, U);
  ReferenceGraph Graph;
  std::set<std::tuple<std::string, unsigned, std::string>> Reported;
  for (Instruction *I : instructionsOf(M)) {
    if (!Chains.reaches(*I->getFunction()))
      continue;
    for (const GlobalValue *G : missingIn(*I, Graph)) {
      const std::optional<Refusal> Why = refusalOf(*G, U.AtLink);
      if (!Why) {
        U.Pending = true;
        continue;
      }
      Diagnostic Found = Chains.describe(*I, Why->Message, Why->Help);
      if (Reported.emplace(Found.Where.File, Found.Where.Line, Why->Kind).second)
        U.report(std::move(Found));
    }
  }
}

void warnOfLongDouble(Module &M, Unit &U) {
  std::optional<CallChains> Chains;
  for (Function &Helper : M) {
    if (!isLongDoubleHelper(Helper))
      continue;
    for (const CallBase *Call : callsOf(&Helper)) {
      if (Call->getFunction()->hasFnAttribute(mark::DeviceLibrary))
        continue;
      if (!Chains)
        Chains.emplace(M, U);
      if (Chains->reaches(*Call->getFunction()))
        return U.warn("long-double",
                      Chains->describe(*Call,
                                       "a GPU has no 'long double', so this arithmetic is done in "
                                       "software, many times slower than 'double'",
                                       "use 'double', or tell the library to"));
    }
  }
}

} // namespace

void checkResidue(Module &M, Unit &U) {
  if (any_of(M.global_values(), [](GlobalValue &G) { return isMissing(G) && !G.use_empty(); }))
    reportMissing(M, U);
  if (U.Device.Gpu && !U.HasGpuCode)
    warnOfLongDouble(M, U);
}

} // namespace cxo
