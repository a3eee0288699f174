#include "foreign/ForeignFile.h"

#include "ir/LlvmPasses.h"
#include "object/Image.h"
#include "support/Error.h"
#include "support/Record.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cxo {

static constexpr StringLiteral Magic = "CXOF";
static constexpr std::uint64_t Version = 1;

const ForeignCode *ForeignFile::codeFor(GpuArch Target) const {
  for (const ForeignCode &Each : reverse(Codes))
    if (Each.Arch.Suffix ? Each.Arch == Target : Each.Arch.Number <= Target.Number)
      return &Each;
  return nullptr;
}

std::string ForeignFile::encode() const {
  RecordWriter Out;
  Out.text(Magic).number(Version).text(Name).number(Codes.size());
  for (const ForeignCode &Each : Codes)
    Out.number(Each.Form).number(Each.Arch.Number).number(Each.Arch.Suffix).text(Each.Bytes);
  return Out.bytes();
}

std::string ForeignFile::asObject() const {
  LLVMContext Context;
  Module M(Name, Context);
  Constant *Bytes = ConstantDataArray::getString(Context, encode(), /*AddNull=*/false);
  auto *Var = new GlobalVariable(M, Bytes->getType(), true, GlobalValue::PrivateLinkage, Bytes,
                                 "cxo.foreign");
  Var->setSection(ForeignSection);
  Var->setAlignment(Align(1));
  Var->setMetadata(LLVMContext::MD_exclude, MDNode::get(Context, {}));
  return emitImageObject(M);
}

Expected<std::vector<ForeignFile>> readForeignSection(StringRef Section) {
  const auto Damaged = [] { return failure("its section '" + ForeignSection + "' is damaged"); };
  std::vector<ForeignFile> Files;
  for (RecordReader In(Section); !In.atEnd();) {
    if (In.text() != Magic)
      return Damaged();
    if (In.number() != Version)
      return failure("it was compiled by a newer cxo");
    Files.push_back({In.text().str(), std::vector<ForeignCode>(In.count())});
    for (ForeignCode &Each : Files.back().Codes) {
      const std::uint64_t Form = In.number();
      if (Form > ForeignCode::Fatbin)
        return Damaged();
      Each = {static_cast<ForeignCode::Kind>(Form),
              {static_cast<unsigned>(In.number()), static_cast<char>(In.number())},
              In.text().str()};
    }
    if (In.failed())
      return Damaged();
  }
  return Files;
}

} // namespace cxo
