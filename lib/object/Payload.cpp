#include "object/Payload.h"

#include "ir/Marks.h"
#include "support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <cstring>

using namespace llvm;

namespace cxo {
namespace {

constexpr StringLiteral Magic = "CXOB";
constexpr std::uint32_t Version = 1;
/// zlib cannot do better than this, so a larger claim is damage.
constexpr std::uint64_t BestRatio = 1100;

struct Header {
  char Magic[4];
  support::ulittle32_t Version;
  char FileId[32];
  support::ulittle64_t Size, CompressedSize;
};

} // namespace

std::string fileIdOf(StringRef Bitcode) {
  const XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Bitcode));
  return utohexstr(Hash.high64, true, 16) + utohexstr(Hash.low64, true, 16);
}

void embedPayload(Module &Host, StringRef Bitcode, StringRef FileId) {
  SmallVector<std::uint8_t, 0> Compressed;
  compression::zlib::compress(arrayRefFromStringRef(Bitcode), Compressed,
                              compression::zlib::BestSpeedCompression);
  Header Start{};
  std::memcpy(Start.Magic, Magic.data(), sizeof Start.Magic);
  std::memcpy(Start.FileId, FileId.data(), sizeof Start.FileId);
  Start.Version = Version;
  Start.Size = Bitcode.size();
  Start.CompressedSize = Compressed.size();
  std::string Record(reinterpret_cast<const char *>(&Start), sizeof Start);
  Record += toStringRef(Compressed);

  Constant *Bytes = ConstantDataArray::getString(Host.getContext(), Record, /*AddNull=*/false);
  auto *Var = new GlobalVariable(Host, Bytes->getType(), true, GlobalValue::PrivateLinkage, Bytes,
                                 "cxo.payload");
  Var->setSection(PayloadSection);
  Var->setAlignment(Align(1));
  Var->setMetadata(LLVMContext::MD_exclude, MDNode::get(Host.getContext(), {}));
  Var->setNoSanitizeMetadata();
  appendToCompilerUsed(Host, {Var});

  for (Function &F : Host)
    if (F.hasFnAttribute(mark::Replacement))
      GlobalAlias::create(GlobalValue::WeakAnyLinkage, ReplacementPrefix + F.getName(), &F)
          ->setVisibility(GlobalValue::HiddenVisibility);
}

Expected<std::vector<Payload>> readPayloads(StringRef Section) {
  std::vector<Payload> Found;
  while (!(Section = Section.ltrim('\0')).empty()) {
    Header Start{};
    if (Section.size() < sizeof Start || !Section.starts_with(Magic))
      return failure("its bitcode section is damaged");
    std::memcpy(&Start, Section.data(), sizeof Start);
    Section = Section.drop_front(sizeof Start);
    if (Start.Version != Version)
      return failure("it was compiled by a newer cxo (bitcode section version " +
                     Twine(Start.Version) + ")");
    if (Start.CompressedSize > Section.size() || Start.Size > Start.CompressedSize * BestRatio)
      return failure("its bitcode section is damaged");
    Found.push_back({std::string(Start.FileId, sizeof Start.FileId), Start.Size,
                     Section.take_front(Start.CompressedSize)});
    Section = Section.drop_front(Start.CompressedSize);
  }
  return Found;
}

Expected<std::string> Payload::bitcode() const {
  std::string Bitcode(Size, '\0');
  std::size_t Written = Size;
  if (Error Failure =
          compression::zlib::decompress(arrayRefFromStringRef(Compressed),
                                        reinterpret_cast<std::uint8_t *>(Bitcode.data()), Written))
    return failure("its bitcode section is damaged (" + toString(std::move(Failure)) + ")");
  return Bitcode;
}

} // namespace cxo
