#include "support/Message.h"

#include "support/Error.h"
#include "support/Path.h"
#include "support/Text.h"

#include "llvm/Support/JSON.h"

using namespace llvm;

namespace cxo {

Error checkMessageFormat() {
  const StringRef Format = environment(MessageFormatVariable);
  if (Format.empty() || Format == "text" || Format == "json")
    return Error::success();
  return usageError("the message format must be 'text' or 'json', not '" + Format + "'");
}

bool wantsJsonMessages() { return environment(MessageFormatVariable) == "json"; }

bool Message::isJsonLine(StringRef Line) { return Line.starts_with(R"({"version":1,"level":)"); }

std::string Message::asJsonLine() const {
  std::string Result;
  raw_string_ostream Out(Result);
  json::OStream Json(Out);
  Json.object([&] {
    Json.attribute("version", 1);
    Json.attribute("level", Level);
    Json.attribute("message", validUtf8(Text));
    if (!File.empty())
      Json.attribute("file", validUtf8(File));
    if (Line != 0)
      Json.attribute("line", Line);
    if (Column != 0)
      Json.attribute("column", Column);
    if (!Option.empty())
      Json.attribute("option", Option);
  });
  return Result + '\n';
}

} // namespace cxo
