#include "runtime/cpu/sanitizer/Findings.h"

#include "runtime/Error.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>

namespace cxo::rt::cpu::sanitizer {
namespace {

constexpr std::array<std::string_view, 4> ToolNames = {"memcheck", "racecheck", "initcheck",
                                                       "synccheck"};

/// A bit for each `Tool`.
unsigned chosenTools() {
  const char *Setting = std::getenv("CXO_SANITIZE");
  if (!Setting || !*Setting)
    return ~0U;
  unsigned Chosen = 0;
  for (std::string_view Rest = Setting;; Rest.remove_prefix(Rest.find(',') + 1)) {
    const auto *Found = std::ranges::find(ToolNames, Rest.substr(0, Rest.find(',')));
    if (Found == ToolNames.end()) {
      std::fprintf(stderr,
                   "cxo: CXO_SANITIZE is '%s', and must be a comma-separated list of memcheck, "
                   "racecheck, initcheck and synccheck\n",
                   Setting);
      std::_Exit(2);
    }
    Chosen |= 1U << (Found - ToolNames.begin());
    if (Found->size() == Rest.size())
      return Chosen;
  }
}

/// The message of the kernel's fault that is ending the program, or empty.
std::string uncaughtFault() {
  try {
    if (const std::exception_ptr Thrown = std::current_exception())
      std::rethrow_exception(Thrown);
  } catch (const error &Failure) {
    if (Failure.kind() == error_kind::fault)
      return Failure.what();
  } catch (...) { // NOLINT(bugprone-empty-catch): the next handler describes it
  }
  return "";
}

} // namespace

Findings::Findings() {
  Tools |= chosenTools();
  static const Findings &Only = *this;
  // It is among the first handlers, so it runs after the program's own. glibc lets one call `exit`
  // again, and goes on with the rest under the new status.
  std::atexit([] {
    if (Only.Count == 0)
      return;
    Only.summarise();
    std::exit(EXIT_FAILURE);
  });
  // A finding that stops a launch is a fault, which few programs catch.
  static const std::terminate_handler Next = std::set_terminate([] {
    if (const std::string Fault = uncaughtFault(); Only.Count > 0 && !Fault.empty()) {
      std::fflush(nullptr);
      std::fprintf(stderr, "cxo: the program ended on an uncaught error: %s\n", Fault.c_str());
      Only.summarise();
      std::_Exit(EXIT_FAILURE);
    }
    Next();
  });
}

bool Findings::isNew(Tool By, const char *Kernel, const abi::Site &One, const abi::Site &Other) {
  return Seen.insert({By, Kernel, std::min(&One, &Other), std::max(&One, &Other)}).second;
}

void Findings::print(Tool By, const std::vector<Remark> &Lines) {
  ++Count;
  std::string Text;
  for (const Remark &Each : Lines)
    Text += concat(Each.Where.File, Each.Where.Line ? concat(":", Each.Where.Line) : "",
                   Text.empty() ? concat(": error: ", ToolNames[static_cast<int>(By)], ": ")
                                : ": note: ",
                   Each.Text, "\n");
  std::fflush(stdout);
  std::fputs(Text.c_str(), stderr);
}

void Findings::summarise() const {
  std::fflush(stdout);
  std::fputs(
      concat("cxo: the sanitizer found ", Count.load(), Count == 1 ? " error\n" : " errors\n")
          .c_str(),
      stderr);
}

} // namespace cxo::rt::cpu::sanitizer
