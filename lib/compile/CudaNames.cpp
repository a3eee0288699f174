#include "compile/CudaNames.h"

#include "clang/AST/DeclarationName.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Frontend/ChainedDiagnosticConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/Regex.h"

using namespace clang;

namespace cxo {
namespace {

struct Equivalent {
  /// Matches whole names.
  const char *Pattern;
  const char *Advice;
};

constexpr const char *SharedAdvice =
    "use a static cxo::shared_array<T, N>, or cxo::dynamic_shared<T>()";

constexpr Equivalent Equivalents[] = {
    {"__global__", "mark a kernel [[cxo::kernel]], and start it with cxo::launch"},
    {"__(device|host)__", "a function needs no mark, and a variable is a cxo::device_global<T>"},
    {"__constant__", "use a constexpr variable or a cxo::device_constant<T>"},
    {"__shared__", SharedAdvice},
    {"__forceinline__", "write [[gnu::always_inline]] inline"},
    {"threadIdx", "use cxo::thread::id(), or cxo::thread::index_1d() for the place in the grid"},
    {"blockIdx", "use cxo::block::id()"},
    {"blockDim", "use cxo::block::dim()"},
    {"gridDim", "use cxo::grid::dim()"},
    {"__syncthreads", "use cxo::block::sync()"},
    {"__syncwarp", "use cxo::warp::sync()"},
    {"__threadfence(_block|_system)?", "use cxo::fence"},
    {"__shfl(_up|_down|_xor)?_sync",
     "use cxo::warp::shuffle, shuffle_up, shuffle_down or shuffle_xor, which take the mask last"},
    {"__(ballot|all|any)_sync", "use cxo::warp::ballot, all or any, which take the mask last"},
    {"atomic(Add|Sub|Min|Max|And|Or|Xor|Inc|Dec|Exch|CAS)",
     "use a cxo::atomic_ref, as in cxo::atomic_ref(x).fetch_add(1)"},
    {"__(popc|clz|ffs)(ll)?", "use std::popcount, std::countl_zero or std::countr_zero from <bit>"},
    {"__(u?int_as_float|float_as_u?int)", "use std::bit_cast from <bit>"},
    {"rsqrtf?", "write 1 / std::sqrt(x), or use cxo::fp::approx::rsqrt from <cxo/fp.hpp>"},
    {"(make_)?(float|double|u?int|u?char)[24]", "use cxo::vec<T, N> from <cxo/vec.hpp>"},
    {"__half|__nv_bfloat16", "use cxo::half or cxo::bfloat16 from <cxo/half.hpp>"},
};

/// The name that the diagnostic says is undeclared, or empty.
std::string undeclaredName(const Diagnostic &Info) {
  if (!llvm::is_contained<unsigned>(
          {diag::err_undeclared_var_use, diag::err_undeclared_var_use_suggest,
           diag::err_unknown_typename, diag::err_unknown_typename_suggest},
          Info.getID()))
    return "";
  if (Info.getArgKind(0) == DiagnosticsEngine::ak_identifierinfo)
    return Info.getArgIdentifier(0)->getName().str();
  if (Info.getArgKind(0) == DiagnosticsEngine::ak_declarationname)
    return DeclarationName::getFromOpaqueInteger(Info.getRawArg(0)).getAsString();
  return "";
}

class Explainer : public DiagnosticConsumer {
public:
  explicit Explainer(DiagnosticsEngine &Engine) : Engine(Engine) {}

  void HandleDiagnostic(DiagnosticsEngine::Level, const Diagnostic &Info) override {
    const std::string Name = undeclaredName(Info);
    if (Name.empty())
      return;
    for (const Equivalent &Each : Equivalents)
      if (llvm::Regex("^(" + std::string(Each.Pattern) + ")$").match(Name) &&
          Given.insert(&Each).second)
        Engine.Report(Engine.getCustomDiagID(DiagnosticsEngine::Note, "'%0' is CUDA's; in cxo, %1"))
            << Name << Each.Advice;
  }

private:
  DiagnosticsEngine &Engine;
  llvm::SmallPtrSet<const Equivalent *, 8> Given;
};

/// Outside nvcc, CUDA's headers define `__shared__` as nothing, so the code would compile and each
/// thread would have a copy of its own.
class SharedRefuser : public PPCallbacks {
public:
  explicit SharedRefuser(Preprocessor &Source) : Source(Source) {}

  void MacroExpands(const Token &Name, const MacroDefinition &Definition, SourceRange,
                    const MacroArgs *) override {
    if (!Name.getIdentifierInfo()->isStr("__shared__"))
      return;
    const SourceManager &Sources = Source.getSourceManager();
    // A program that defines the name itself, as CPU ports of CUDA code do, knows what it means.
    const ArrayRef<Token> Body = Definition.getMacroInfo()->tokens();
    const bool FromCuda = !Body.empty() && Source.getSpelling(Body.front()) == "__location__";
    if (!FromCuda || Sources.isInSystemHeader(Sources.getFileLoc(Name.getLocation())))
      return;
    DiagnosticsEngine &Engine = Source.getDiagnostics();
    Engine.Report(Name.getLocation(),
                  Engine.getCustomDiagID(DiagnosticsEngine::Error,
                                         "'__shared__' means nothing outside a .cu file, so each "
                                         "thread would have a copy of its own"));
    Engine.Report(Engine.getCustomDiagID(DiagnosticsEngine::Note, "%0")) << SharedAdvice;
  }

private:
  Preprocessor &Source;
};

/// Collects nothing: it is how Clang tells of a preprocessor that is yet to be made.
struct PreprocessorHook : DependencyCollector {
  void attachToPreprocessor(Preprocessor &Source) override {
    Source.addPPCallbacks(std::make_unique<SharedRefuser>(Source));
  }
  void attachToASTReader(ASTReader &) override {}
};

} // namespace

void explainCudaNames(CompilerInstance &Compiler) {
  // `-verify` counts errors in its own way, and so must stay the client.
  if (Compiler.getLangOpts().CUDA || Compiler.getDiagnosticOpts().VerifyDiagnostics)
    return;
  DiagnosticsEngine &Engine = Compiler.getDiagnostics();
  Engine.setClient(
      new ChainedDiagnosticConsumer(Engine.takeClient(), std::make_unique<Explainer>(Engine)));
  Compiler.addDependencyCollector(std::make_shared<PreprocessorHook>());
}

} // namespace cxo
