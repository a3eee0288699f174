// `llc` brackets inline PTX in comments but does not say whose it is. So it compiles a copy in
// which each piece is followed by its number, and the brackets of the two outputs are matched by
// their text.
#include "cubin/AsmPlaces.h"

#include "ir/Rewrite.h"
#include "ir/Source.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InlineAsm.h"

#include <algorithm>

using namespace llvm;

namespace cxo {
namespace {

constexpr StringLiteral Mark = "cxo.place", Opening = "// begin inline asm",
                        Closing = "// end inline asm";

/// Gives each piece its index in the result.
std::vector<Place> numberPieces(Module &M) {
  std::vector<Place> Places;
  for (CallInst *Call : instructionsOf<CallInst>(M)) {
    const MDNode *Kept = Call->getMetadata(Mark);
    if (!Kept)
      continue;
    const auto Text = [&](unsigned Index) {
      return cast<MDString>(Kept->getOperand(Index))->getString().str();
    };
    const auto Number = [&](unsigned Index) {
      return static_cast<unsigned>(
          mdconst::extract<ConstantInt>(Kept->getOperand(Index))->getZExtValue());
    };
    const auto *Asm = cast<InlineAsm>(Call->getCalledOperand());
    Call->setCalledOperand(
        InlineAsm::get(Asm->getFunctionType(),
                       (Asm->getAsmString() + "\n// " + Mark + " " + Twine(Places.size())).str(),
                       Asm->getConstraintString(), Asm->hasSideEffects()));
    Places.push_back({Text(0), Text(1), Number(2), Number(3)});
  }
  return Places;
}

/// The pieces in order. With `Places`, each has the place that its number names.
std::vector<AsmPlaces::Statement> readPieces(StringRef Ptx, ArrayRef<Place> Places = {}) {
  std::vector<AsmPlaces::Statement> Found;
  bool Inside = false, Trailing = false;
  unsigned Number = 0;
  for (StringRef Line : split(Ptx, '\n')) {
    Line = Line.trim();
    ++Number;
    if (Line == Opening) {
      Found.push_back({Number, Number, {}, ""});
      Inside = true;
    } else if (Line == Closing) {
      Inside = false;
      Trailing = true;
    } else if (std::size_t Piece = 0; Inside && Line.consume_front(("// " + Mark + " ").str())) {
      if (to_integer(Line, Piece) && Piece < Places.size())
        Found.back().Where = Places[Piece];
    } else if (Inside && !Line.empty()) {
      Found.back().Text += (Found.back().Text.empty() ? "" : " ") + Line.str();
      Found.back().Last = Number;
    }
    // Where the text does not end a statement, what follows gets the blame.
    if (Trailing && !Line.empty() && !Line.starts_with("//") && !Line.starts_with(".loc")) {
      AsmPlaces::Statement &Ended = Found[Found.size() - 1 - Inside];
      if (!StringRef(Ended.Text).ends_with(";") && !StringRef(Ended.Text).ends_with("}"))
        Ended.Last = Number;
      Trailing = false;
    }
  }
  return Found;
}

} // namespace

void keepAsmPlaces(Module &M) {
  const SourceMap Sources(M);
  LLVMContext &Context = M.getContext();
  const auto Number = [&](unsigned Value) {
    return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(Context), Value));
  };
  for (CallInst *Call : instructionsOf<CallInst>(M))
    if (Call->isInlineAsm() && Call->getDebugLoc())
      if (const Place Where = Sources.userPlace(*Call); Where.Line != 0)
        Call->setMetadata(Mark, MDNode::get(Context, {MDString::get(Context, Where.File),
                                                      MDString::get(Context, Where.Directory),
                                                      Number(Where.Line), Number(Where.Column)}));
}

AsmPlaces::AsmPlaces(const PtxJob &Job, StringRef Ptx) {
  LLVMContext Context;
  std::optional<std::unique_ptr<Module>> M =
      expectedToOptional(parseBitcodeFile({Job.Bitcode, ""}, Context));
  if (!M)
    return;
  const std::vector<Place> Places = numberPieces(**M);
  if (Places.empty())
    return;
  PtxJob Numbered = Job;
  Numbered.Bitcode = bitcodeOf(**M);
  const std::vector<Statement> Known =
      readPieces(expectedToOptional(emitPtx(Numbered, nullptr)).value_or(""), Places);
  std::vector<Statement> Given = readPieces(Ptx);
  if (!std::ranges::equal(Known, Given,
                          [](const Statement &A, const Statement &B) { return A.Text == B.Text; }))
    return;
  for (auto [From, To] : zip(Known, Given))
    To.Where = From.Where;
  Statements = std::move(Given);
}

const AsmPlaces::Statement *AsmPlaces::at(unsigned Line) const {
  const auto Found = find_if(
      Statements, [&](const Statement &Each) { return Each.First <= Line && Line <= Each.Last; });
  return Found != Statements.end() && Found->Where.Line != 0 ? &*Found : nullptr;
}

} // namespace cxo
