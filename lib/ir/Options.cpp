#include "ir/Options.h"

#include "ir/Marks.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace cxo {

void storeOptions(const DeviceOptions &Options, Module &M) {
  const json::Value Stored =
      json::Object{{"archs", Options.Archs.str()}, {"opt", Options.OptLevel},
                   {"fmad", Options.Fmad},         {"fast_math", Options.FastMath},
                   {"lineinfo", Options.LineInfo}, {"unchecked", Options.UncheckedIndexing},
                   {"remarks", Options.Remarks},   {"silenced", Options.SilencedWarnings},
                   {"cpu", Options.HostCpu},       {"features", Options.HostFeatures},
                   {"sanitize", Options.Sanitize}, {"debug", Options.Debug}};
  LLVMContext &Context = M.getContext();
  M.getOrInsertNamedMetadata(mark::Options)
      ->addOperand(MDNode::get(Context, MDString::get(Context, formatv("{0}", Stored).str())));
}

DeviceOptions loadOptions(const Module &M) {
  DeviceOptions Options;
  const NamedMDNode *Node = M.getNamedMetadata(mark::Options);
  if (!Node)
    return Options;
  const json::Value Stored =
      cantFail(json::parse(cast<MDString>(Node->getOperand(0)->getOperand(0))->getString()));
  json::Path::Root Root;
  json::ObjectMapper Fields(Stored, Root);
  std::string Archs = Options.Archs.str();
  Fields.mapOptional("archs", Archs);
  Fields.mapOptional("opt", Options.OptLevel);
  Fields.mapOptional("fmad", Options.Fmad);
  Fields.mapOptional("fast_math", Options.FastMath);
  Fields.mapOptional("lineinfo", Options.LineInfo);
  Fields.mapOptional("debug", Options.Debug);
  Fields.mapOptional("unchecked", Options.UncheckedIndexing);
  Fields.mapOptional("remarks", Options.Remarks);
  Fields.mapOptional("sanitize", Options.Sanitize);
  Fields.mapOptional("silenced", Options.SilencedWarnings);
  Fields.mapOptional("cpu", Options.HostCpu);
  Fields.mapOptional("features", Options.HostFeatures);
  Options.Archs = cantFail(parseArchList(Archs));
  return Options;
}

} // namespace cxo
