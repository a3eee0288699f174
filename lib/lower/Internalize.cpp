// The module is now the whole device program. Only entry points and what the runtime fills in keep
// their names; all else becomes the optimiser's to inline or delete.
//
//   define linkonce_odr @_Z1fv   =>   define internal @_Z1fv
#include "ir/LongDouble.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {
namespace {

/// These are the same throughout a thread's life.
void describeHiddenValue(Function &F) {
  if (!is_contained({"__cxo_context", "__cxo_launch_tag", "__cxo_errno", "__cxo_cpu_thread_x",
                     "__cxo_cpu_thread_y", "__cxo_cpu_thread_z"},
                    F.getName()))
    return;
  F.setDoesNotAccessMemory();
  F.setWillReturn();
  F.setSpeculatable();
}

} // namespace

void internalize(Module &M, Unit &) {
  for (GlobalObject &G : M.global_objects()) {
    auto *F = dyn_cast<Function>(&G);
    G.setVisibility(GlobalValue::DefaultVisibility);
    if (G.isDeclaration()) {
      if (F && !F->isIntrinsic()) {
        describeHiddenValue(*F);
        // Each call may have to be reported, or may fault, at its own line.
        if (!F->doesNotAccessMemory())
          F->addFnAttr(Attribute::NoMerge);
      }
      continue;
    }
    G.setLinkage(GlobalValue::ExternalLinkage);
    if (markOf(G, mark::Entry) || markOf(G, mark::Mirror) || (F && isKeptForLater(*F)))
      continue;
    if (F && isLongDoubleHelper(*F)) {
      // They stay as they are for now, so that calls with constant arguments can be folded.
      F->removeFnAttr(Attribute::AlwaysInline);
      F->addFnAttr(Attribute::NoInline);
      F->setDoesNotAccessMemory();
      F->setWillReturn();
      continue;
    }
    G.setLinkage(GlobalValue::InternalLinkage);
    // Or the optimiser would take a definition of `strlen` for a place to call `strlen`, and
    // `ptxas` would take `WARP_SZ` for its keyword.
    if (!G.getName().starts_with("_Z") && (F || markOf(G, mark::SourceName)))
      G.setName(G.getName() + ".cxo");
  }
}

} // namespace cxo
