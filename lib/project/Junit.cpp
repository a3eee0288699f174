#include "project/Junit.h"

#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cxo {

static std::string escapeXml(StringRef Text) {
  std::string Legal;
  const std::string Valid = validUtf8(Text);
  // XML has no way to write these two, or most control characters, not even as references.
  for (StringRef Rest = Valid; !Rest.empty();) {
    if (Rest.consume_front("\xEF\xBF\xBE") || Rest.consume_front("\xEF\xBF\xBF")) {
      Legal += '?';
      continue;
    }
    const char Next = Rest.front();
    Legal +=
        static_cast<unsigned char>(Next) >= ' ' || StringRef("\t\n\r").contains(Next) ? Next : '?';
    Rest = Rest.drop_front();
  }
  std::string Escaped;
  raw_string_ostream Stream(Escaped);
  printHTMLEscaped(Legal, Stream);
  return Escaped;
}

std::string renderJunit(StringRef Suite, ArrayRef<TestOutcome> Outcomes) {
  std::string Cases;
  double Seconds = 0;
  for (const TestOutcome &Next : Outcomes) {
    Seconds += Next.Seconds;
    Cases += formatv("  <testcase classname=\"{0}\" name=\"{1}\" time=\"{2:F3}\">\n",
                     escapeXml(Suite), escapeXml(Next.Name), Next.Seconds);
    if (Next.Result == Verdict::Failed)
      Cases += "    <failure message=\"" + escapeXml(Next.End) + "\"/>\n";
    if (Next.Result == Verdict::Skipped)
      Cases += "    <skipped/>\n";
    Cases += "    <system-out>" + escapeXml(Next.Output) + "</system-out>\n  </testcase>\n";
  }
  return formatv("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                 "<testsuite name=\"{0}\" tests=\"{1}\" failures=\"{2}\" errors=\"0\" "
                 "skipped=\"{3}\" time=\"{4:F3}\">\n{5}</testsuite>\n",
                 escapeXml(Suite), Outcomes.size(), countVerdicts(Outcomes, Verdict::Failed),
                 countVerdicts(Outcomes, Verdict::Skipped), Seconds, Cases);
}

} // namespace cxo
