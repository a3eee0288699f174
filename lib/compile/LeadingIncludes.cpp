#include "compile/LeadingIncludes.h"

#include "clang/Basic/LangOptions.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace cxo {
namespace {

/// Whether Clang could have a warning for these comments, which it will not see again.
bool isRemarkable(StringRef Comments) {
  return !llvm::isASCII(Comments) || Comments.count("/*") > 1 || Comments.contains("??") ||
         Comments.contains('\\') || Comments.contains('\0');
}

} // namespace

LeadingIncludes findLeadingIncludes(const std::string &Source, const LangOptions &Language) {
  const StringRef Whole = Source;
  Lexer Raw({}, Language, Whole.begin(), Whole.begin(), Whole.end());
  LeadingIncludes Found, SoFar;
  unsigned End = 0, FoundEnd = 0, Depth = 0;
  std::size_t Directives = 0, EssenceSize = 0;
  bool HasNewInclude = false;
  for (Token Next; !Raw.LexFromRawLexer(Next) && Next.is(tok::hash) && Next.isAtStartOfLine();) {
    const unsigned Start = Raw.getCurrentBufferOffset() - Next.getLength();
    Raw.setParsingPreprocessorDirective(true);
    Raw.LexFromRawLexer(Next);
    const StringRef Name = Next.is(tok::raw_identifier) ? Next.getRawIdentifier() : "";
    if (Name == "include") {
      Raw.LexIncludeFilename(Next);
      HasNewInclude = true;
      SoFar.LooksBeside |= !Next.is(tok::header_name) || *Next.getLiteralData() != '<';
    } else if (Name == "define") {
      SoFar.DefinesMacros = true;
    } else if (llvm::is_contained({"if", "ifdef", "ifndef"}, Name)) {
      ++Depth;
    } else if (Name == "endif" && Depth > 0) {
      --Depth;
    } else if (!llvm::is_contained({"undef", "else", "elif", "elifdef", "elifndef", "error"},
                                   Name)) {
      break;
    }
    while (!Next.isOneOf(tok::eod, tok::eof))
      Raw.LexFromRawLexer(Next);

    // Whole lines, since a diagnostic may quote them.
    const StringRef Before = Whole.slice(End, Start);
    End = Raw.getCurrentBufferOffset();
    const StringRef Directive = Whole.slice(Start, End);
    SoFar.Essence += isRemarkable(Before) ? Before : Before.substr(Before.rfind('\n') + 1);
    SoFar.Essence += Directive;
    SoFar.Offsets.push_back(Start);
    // Any macro in a condition may stand for `__has_include`.
    SoFar.LooksBeside |= Name == "if" || Name == "elif";
    if (Depth == 0 && Directive.ends_with("\n") && std::exchange(HasNewInclude, false)) {
      FoundEnd = End;
      Directives = SoFar.Offsets.size();
      EssenceSize = SoFar.Essence.size();
      Found.LooksBeside = SoFar.LooksBeside;
      Found.DefinesMacros = SoFar.DefinesMacros;
    }
  }
  Found.Text = Whole.take_front(FoundEnd);
  Found.Offsets = ArrayRef(SoFar.Offsets).take_front(Directives);
  Found.Essence = SoFar.Essence.substr(0, EssenceSize);
  return Found;
}

} // namespace cxo
