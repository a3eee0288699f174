#include "page/Listing.h"

#include "ir/Marks.h"
#include "support/Error.h"
#include "support/Path.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/AssemblyAnnotationWriter.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormattedStream.h"
#include "llvm/Support/SourceMgr.h"

#include <map>

using namespace llvm;

namespace cxo {
namespace {

/// IR's text escapes control characters, so this is never the code's own.
constexpr char PlaceMark = '\1';

std::string pathOf(const DIFile &File) {
  return absolutePath(File.getFilename(), File.getDirectory());
}

/// Ends each instruction that has a place with the mark and that place's index.
struct PlaceWriter : AssemblyAnnotationWriter {
  void printInfoComment(const Value &V, formatted_raw_ostream &Out) override {
    if (const auto *I = dyn_cast<Instruction>(&V); I && I->getDebugLoc()) {
      Out << PlaceMark << Places.size();
      Places.push_back(I->getDebugLoc());
    }
  }

  std::vector<const DILocation *> Places;
};

/// "load i32, ptr %p, !dbg !7, !tbaa !9" loses all from the first comma that a name follows.
StringRef withoutAttachments(StringRef Line) {
  for (;;) {
    const auto [Head, Last] = Line.rsplit(", !");
    const StringRef Node = Last.split(" !").second;
    if (Node.empty() || !all_of(Node, isDigit))
      return Line;
    Line = Head;
  }
}

/// A path as the assembler quotes it, with octal escapes.
std::string unquote(StringRef Text) {
  std::string Plain;
  for (Text = Text.split('"').second.rsplit('"').first; !Text.empty();) {
    unsigned Code = 0;
    if (Text.consume_front("\\") && !Text.take_front(3).getAsInteger(8, Code)) {
      Plain += static_cast<char>(Code);
      Text = Text.substr(3);
    } else {
      Plain += Text.take_front();
      Text = Text.substr(1);
    }
  }
  return Plain;
}

} // namespace

Expected<Listing> listIr(StringRef Text) {
  LLVMContext Context;
  SMDiagnostic Problem;
  const std::unique_ptr<Module> M = parseAssemblyString(Text, Problem, Context);
  if (!M)
    return failure("cannot read the IR back: " + Problem.getMessage());
  Listing Result;
  if (const NamedMDNode *Files = M->getNamedMetadata(mark::LibraryFiles))
    for (const MDNode *File : Files->operands())
      Result.Libraries.insert(pathOf(*cast<DIFile>(File)));

  std::string Marked;
  raw_string_ostream Out(Marked);
  PlaceWriter Writer;
  M->print(Out, &Writer);
  for (const StringRef Line : split(Marked, '\n')) {
    if (Line.starts_with('!') || Line.starts_with("; ModuleID") ||
        Line.ltrim().starts_with("#dbg_"))
      continue;
    const auto [Code, Index] = Line.split(PlaceMark);
    Listing::Line &Next = Result.Lines.emplace_back();
    Next.Text = withoutAttachments(Code);
    if (std::size_t Place = 0; to_integer(Index, Place, 10))
      for (const DILocation *At = Writer.Places[Place]; At; At = At->getInlinedAt())
        if (At->getLine() != 0)
          Next.Origins.push_back({pathOf(*At->getFile()), At->getLine()});
  }
  return Result;
}

Listing listPtx(StringRef Text) {
  std::map<StringRef, std::string> Files;
  for (const StringRef Line : split(Text, '\n'))
    if (const auto [Directive, Rest] = getToken(Line); Directive == ".file")
      Files[getToken(Rest).first] = absolutePath(unquote(Rest));

  Listing Result;
  SourceLine Current;
  for (const StringRef Line : split(Text, '\n')) {
    const auto [First, Rest] = getToken(Line);
    if (First == ".loc") {
      const auto [File, Position] = getToken(Rest);
      Current.File = Files[File];
      to_integer(getToken(Position).first, Current.Number, 10);
      continue;
    }
    if (First == ".file" || First.starts_with("$L__tmp") || First.starts_with("$L__func_"))
      continue;
    if (Line == "}")
      Current = {};
    Result.Lines.push_back({Line.str(), {}});
    if (Current.Number != 0 && Line.starts_with('\t') && !First.starts_with('.') &&
        !First.starts_with("//"))
      Result.Lines.back().Origins.push_back(Current);
  }
  return Result;
}

Listing listTileIr(StringRef Text) {
  Listing Result;
  SourceLine Current;
  for (const StringRef Line : split(Text, '\n')) {
    if (StringRef Comment = Line.ltrim(); Comment.consume_front("// at ")) {
      const auto [Number, File] = Comment.split(' ');
      Current.File = File;
      to_integer(Number, Current.Number, 10);
      continue;
    }
    Result.Lines.push_back({Line.str(), {}});
    if (const SourceLine Origin = std::exchange(Current, {}); Origin.Number != 0)
      Result.Lines.back().Origins.push_back(Origin);
  }
  return Result;
}

} // namespace cxo
