#include "page/Page.h"

#include "page/PageAssets.h"
#include "runtime/Text.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <map>

using namespace llvm;

namespace cxo {
namespace {

std::string escaped(StringRef Text) {
  std::string Legal = validUtf8(Text);
  // A browser would drop these, or end a line at them.
  std::ranges::replace_if(Legal, [](unsigned char C) { return C < ' ' && C != '\t'; }, ' ');
  std::string Html;
  raw_string_ostream Out(Html);
  printHTMLEscaped(Legal, Out);
  return Html;
}

/// One of the three columns. It shows one of its views at a time.
class Pane {
public:
  Pane(StringRef Id, StringRef Title) : Id(Id), Title(Title) {}

  /// Views of one `Group` are shown together where possible.
  void startView(StringRef Label, StringRef Group = "") {
    Choices += "<option data-group=\"" + escaped(Group) + "\">" + escaped(Label) + "</option>";
    Views.emplace_back();
  }

  /// `Keys` name the source lines that light it up.
  void addLine(StringRef Text, StringRef Keys) {
    Views.back().push_back((Keys.empty() ? "<li>" : ("<li data-at=\"" + Keys + "\">").str()) +
                           escaped(Text) + "</li>\n");
  }

  std::string html(StringRef IfEmpty) const {
    std::string Html = "<section id=\"" + Id + "\"><header><h2>" + Title + "</h2>";
    if (Views.empty())
      return Html + "</header><p>" + IfEmpty.str() + "</p></section>\n";
    Html += "<select aria-label=\"" + Title + "\">" + Choices +
            "</select><output></output></header>\n<div tabindex=\"0\">";
    for (const std::vector<std::string> &Lines : Views)
      Html += "<div class=\"view\" hidden>\n" + inParts(Lines) + "</div>\n";
    return Html + "</div></section>\n";
  }

private:
  /// The browser lays out only the parts that are in sight.
  static std::string inParts(ArrayRef<std::string> Lines) {
    constexpr std::size_t PartLines = 250;
    std::string Html;
    for (std::size_t First = 0; First < Lines.size(); First += PartLines) {
      const ArrayRef<std::string> Part = Lines.drop_front(First).take_front(PartLines);
      Html += formatv("<div style=\"--lines: {0}\"><ol start=\"{1}\">\n{2}</ol></div>\n",
                      Part.size(), First + 1, join(Part, ""));
    }
    return Html;
  }

  std::string Id, Title, Choices;
  std::vector<std::vector<std::string>> Views;
};

/// The user's files that the code came from, numbered as they are met.
class Sources {
public:
  std::set<std::string> Libraries;

  void addCode(Pane &To, const Listing &Code) {
    ArrayRef<Listing::Line> Lines = Code.Lines;
    while (!Lines.empty() && Lines.back().Text.empty())
      Lines = Lines.drop_back();
    for (const Listing::Line &Line : Lines) {
      SmallVector<std::string> Keys;
      for (const SourceLine &Origin : Line.Origins)
        if (!Libraries.contains(Origin.File))
          Keys.push_back(*Used.insert(keyOf(numberOf(Origin.File), Origin.Number)).first);
      To.addLine(Line.Text, join(Keys, " "));
    }
  }

  void addFiles(Pane &To) const {
    for (const auto [Number, Path] : enumerate(Files)) {
      To.startView(displayPath(Path));
      Expected<std::string> Content = readFile(Path);
      if (!Content) {
        To.addLine(toString(Content.takeError()), "");
        continue;
      }
      StringRef Rest = *Content;
      Rest.consume_front(rt::ByteOrderMark);
      for (unsigned Line = 1; !Rest.empty(); ++Line) {
        const StringRef Text = Rest.take_front(Rest.find_first_of("\r\n"));
        const std::string Key = keyOf(Number, Line);
        To.addLine(Text, Used.contains(Key) ? Key : "");
        Rest = Rest.drop_front(Text.size());
        Rest = Rest.substr(Rest.starts_with("\r\n") ? 2 : 1);
      }
    }
  }

private:
  static std::string keyOf(std::size_t File, unsigned Line) {
    return std::to_string(File) + ":" + std::to_string(Line);
  }

  std::size_t numberOf(const std::string &Path) {
    const auto [Known, IsNew] = Numbers.try_emplace(Path, Files.size());
    if (IsNew)
      Files.push_back(Path);
    return Known->second;
  }

  std::vector<std::string> Files;
  std::map<std::string, std::size_t> Numbers;
  std::set<std::string> Used;
};

} // namespace

void PageWriter::stageFinished(const StageReport &Report) {
  // The CPU device's optimised code has no lines left.
  if (Report.Stage == "optimize" && Report.Target == "cpu")
    return;
  const std::string Step = Report.Stage.str() + (Report.Target.empty() ? "" : ", ") + Report.Target;
  const std::string Threads = Report.File + " " + Report.Target, Tiles = Threads + " tiles";
  const bool OfTiles =
      std::ranges::count(Report.Artifacts, Artifact::TileIr, &Artifact::language) > 0;
  for (const Artifact &Next : Report.Artifacts) {
    const auto Add = [&](const std::string &Label, const std::string &Group) {
      Products.push_back({Next.language(), Report.File, Label, Group, Next.Content});
    };
    if (Next.language() == Artifact::Ir && OfTiles)
      Add(Step + ", tile kernels", Tiles);
    else if (Next.language() == Artifact::Ir)
      Add(Step, Report.Stage == "optimize" ? Threads : "");
    else if (Next.language() == Artifact::Ptx)
      Add(Report.Target, Threads);
    else if (Next.language() == Artifact::TileIr)
      Add(Report.Target + ", " + Next.Title, Tiles);
  }
}

Expected<std::string> PageWriter::render(StringRef Title) const {
  if (Products.empty())
    return failure("'" + Title + "' has no kernels\n" +
                   "note: a template is compiled only where something launches it");
  const bool OneFile =
      all_of(Products, [&](const Product &Each) { return Each.File == Products.front().File; });
  const auto Has = [&](auto Language) {
    return std::ranges::count(Products, Language, &Product::Language) > 0;
  };
  Pane Source("source", "Source"), Ir("ir", "LLVM IR");
  Pane Ptx("ptx", !Has(Artifact::TileIr) ? "PTX"
                  : Has(Artifact::Ptx)   ? "PTX and Tile IR"
                                         : "Tile IR");
  Sources Files;
  for (const Product &Each : Products) {
    Expected<Listing> Code = Each.Language == Artifact::Ir    ? listIr(Each.Text)
                             : Each.Language == Artifact::Ptx ? listPtx(Each.Text)
                                                              : listTileIr(Each.Text);
    if (!Code)
      return Code.takeError();
    Files.Libraries.merge(Code->Libraries);
    Pane &To = Each.Language == Artifact::Ir ? Ir : Ptx;
    To.startView(OneFile ? Each.Label : Each.File + ": " + Each.Label, Each.Group);
    Files.addCode(To, *Code);
  }
  Files.addFiles(Source);

  return (page::Head + "<title>" + escaped(Title) + " - cxo pipeline</title>\n<style>" +
          page::Style + "</style>\n<header><h1>" + escaped(Title) + "</h1><p>" + page::Hint +
          "</p></header>\n<main>\n" + Source.html("No line of yours has code.") + Ir.html("") +
          Ptx.html("No kernel was finished for a GPU.") + "</main>\n<script>" + page::Script +
          "</script>\n</html>\n")
      .str();
}

} // namespace cxo
