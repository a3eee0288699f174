// How a subcommand declares its options. CLI11 does the parsing, in one file, since its header
// takes longer to compile than all the subcommands together.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
} // namespace CLI

namespace cxo {

/// An option or a positional argument, as completion needs it.
struct DeclaredOption {
  /// The long one is last.
  std::vector<std::string> Names;
  std::string Placeholder, Help;
  std::vector<std::string> Choices;

  bool takesValue() const { return !Placeholder.empty(); }
};

/// `Names` are as in "-j,--jobs". Each variable is set once the command line has been read.
class OptionTable {
public:
  explicit OptionTable(CLI::App &App) : App(App) {}

  void flag(const char *Names, bool &Value, const char *Help);
  void text(const char *Names, const char *Placeholder, std::string &Value, const char *Help);
  /// May be given more than once, or with commas.
  void list(const char *Names, const char *Placeholder, std::vector<std::string> &Values,
            const char *Help);
  /// May be given more than once. Commas are part of the value.
  void repeated(const char *Names, const char *Placeholder, std::vector<std::string> &Values,
                const char *Help);
  void number(const char *Names, std::optional<int> &Value, int Lowest, int Highest,
              const char *Help);
  void positional(const char *Name, std::string &Value, bool Required, const char *Help);
  void positionals(const char *Name, std::vector<std::string> &Values, const char *Help);
  /// The values that completion offers for the option declared last.
  void offer(std::vector<std::string> Choices) { Declared.back().Choices = std::move(Choices); }
  /// Takes all that follows `--`.
  void trailing(std::vector<std::string> &Values, const char *Help);
  /// Puts the options declared from now on under this heading.
  void heading(const char *Title) { Heading = Title; }

  std::vector<std::string> *Trailing = nullptr;
  std::vector<DeclaredOption> Declared;

private:
  void note(llvm::StringRef Names, const char *Placeholder, const char *Help);

  CLI::App &App;
  const char *Heading = "Options";
};

class Subcommand {
public:
  Subcommand(const char *Name, const char *Summary) : Name(Name), Summary(Summary) {}
  virtual ~Subcommand() = default;

  virtual void declare(OptionTable &Table) = 0;
  virtual llvm::Error run() = 0;

  const char *const Name, *const Summary;
};

using SubcommandPtr = std::unique_ptr<Subcommand>;

SubcommandPtr makeNew(), makeBuild(), makeRun(), makeTest(), makePipeline(), makeInspect(),
    makeList(), makeClean(), makeDoctor(), makeSetup(), makeSanitize(), makeDebug(), makeProfile(),
    makeFmt();

inline constexpr const char *CompilerSummary = "Compile and link with Clang's own options";

/// Its own options, and those that all subcommands have.
std::vector<DeclaredOption> optionsOf(Subcommand &Chosen);

/// Prints what the last of `Words`, which follow "cxo", might become.
void complete(llvm::ArrayRef<SubcommandPtr> Subcommands, llvm::ArrayRef<std::string> Words);

/// Runs the subcommand that `Args` name, or prints the help or the version.
llvm::Error dispatch(llvm::ArrayRef<SubcommandPtr> Subcommands, llvm::ArrayRef<std::string> Args);

} // namespace cxo
