#include "CommandLine.h"

#include "support/Console.h"
#include "support/Error.h"
#include "support/Message.h"
#include "support/Suggest.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Config/llvm-config.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

using namespace llvm;

namespace cxo {

void OptionTable::note(StringRef Names, const char *Placeholder, const char *Help) {
  SmallVector<StringRef, 2> Each;
  Names.split(Each, ',');
  Declared.push_back({{Each.begin(), Each.end()}, Placeholder, Help, {}});
}

void OptionTable::flag(const char *Names, bool &Value, const char *Help) {
  note(Names, "", Help);
  App.add_flag(Names, Value, Help)->disable_flag_override()->group(Heading);
}

void OptionTable::text(const char *Names, const char *Placeholder, std::string &Value,
                       const char *Help) {
  note(Names, Placeholder, Help);
  // Stored at once, so that --message-format holds for a mistake in a later option.
  App.add_option(Names, Value, Help)->type_name(Placeholder)->trigger_on_parse()->group(Heading);
}

void OptionTable::list(const char *Names, const char *Placeholder, std::vector<std::string> &Values,
                       const char *Help) {
  CLI::callback_t Store = [&Values](const CLI::results_t &Given) {
    for (StringRef Text : Given) {
      SmallVector<StringRef> Items;
      Text.split(Items, ',');
      Values.insert(Values.end(), Items.begin(), Items.end());
    }
    return true;
  };
  note(Names, Placeholder, Help);
  App.add_option(Names, Store, Help)->type_name(Placeholder)->take_all()->group(Heading);
}

static CLI::callback_t storeIn(std::vector<std::string> &Values) {
  return [&Values](const CLI::results_t &Given) {
    Values = Given;
    return true;
  };
}

void OptionTable::repeated(const char *Names, const char *Placeholder,
                           std::vector<std::string> &Values, const char *Help) {
  note(Names, Placeholder, Help);
  App.add_option(Names, storeIn(Values), Help)->type_name(Placeholder)->take_all()->group(Heading);
}

void OptionTable::number(const char *Names, std::optional<int> &Value, int Lowest, int Highest,
                         const char *Help) {
  CLI::callback_t Store = [=, &Value](const CLI::results_t &Given) {
    int Number = 0;
    if (StringRef(Given.back()).getAsInteger(10, Number) || Number < Lowest || Number > Highest)
      throw CLI::ValidationError(("'" + StringRef(Names).drop_front(StringRef(Names).find("--")) +
                                  "' takes a number from " + Twine(Lowest) + " to " +
                                  Twine(Highest) + ", not '" + Given.back() + "'")
                                     .str());
    Value = Number;
    return true;
  };
  note(Names, "N", Help);
  App.add_option(Names, Store, Help)->type_name("N")->take_last()->group(Heading);
}

void OptionTable::positional(const char *Name, std::string &Value, bool Required,
                             const char *Help) {
  note(Name, "", Help);
  App.add_option(Name, Value, Help)->type_name("")->required(Required);
}

void OptionTable::positionals(const char *Name, std::vector<std::string> &Values,
                              const char *Help) {
  note(Name, "", Help);
  App.add_option(Name, storeIn(Values), Help)
      ->type_name("")
      ->expected(-1)
      ->take_all()
      ->allow_extra_args();
}

void OptionTable::trailing(std::vector<std::string> &Values, const char *Help) {
  Trailing = &Values;
  App.footer(Help);
}

static std::shared_ptr<CLI::Formatter> makeFormatter() {
  auto Formatter = std::make_shared<CLI::Formatter>();
  Formatter->column_width(26);
  Formatter->label("Positionals", "Arguments");
  Formatter->label("REQUIRED", "");
  return Formatter;
}

static void printOverview(ArrayRef<SubcommandPtr> Subcommands, raw_ostream &Stream) {
  auto Row = [&](StringRef Name, StringRef Summary) {
    Stream << "  " << Name;
    Stream.indent(12 - Name.size()) << Summary << '\n';
  };
  Stream << "Compile standard C++ to NVIDIA GPU kernels\n"
            "Usage: cxo SUBCOMMAND [OPTIONS]\n\nSubcommands:\n";
  for (const SubcommandPtr &Next : Subcommands)
    Row(Next->Name, Next->Summary);
  Row("c++", CompilerSummary);
  Stream << "\nStart with 'cxo run vecadd'. 'cxo help SUBCOMMAND' shows the options, and "
            "'cxo --version' the version.\n";
}

static Error unexpected(const CLI::App &App, const std::string &Word, bool TakesTrailing) {
  const std::string PassOn = TakesTrailing ? "\nnote: arguments for the program go after '--'" : "";
  if (!Word.starts_with('-'))
    return usageError("unexpected argument '" + Word + "'" + PassOn);
  std::vector<std::string> Names;
  for (const CLI::Option *Option : App.get_options())
    for (const std::string &Name : Option->get_lnames())
      Names.push_back(Name);
  // The dashes that all names share would make any two short ones look alike.
  std::string Help = suggest(StringRef(Word).split('=').first.ltrim('-'), Names, "");
  if (size_t Quote = Help.find('\''); Quote != std::string::npos)
    Help.insert(Quote + 1, "--");
  else
    Help = "\nhelp: '" + App.get_name() + " --help' shows the options";
  return usageError("unknown option '" + Word + "'" + Help + PassOn);
}

/// CLI11's own words for these are "--arch: 1 required LIST missing" and "quiet was given a
/// disallowed flag override".
static std::string describe(const CLI::ParseError &Wrong) {
  StringRef Text = Wrong.what();
  if (Text.contains(": 1 required "))
    return ("'" + Text.split(':').first + "' needs a value").str();
  if (Text.consume_back(" was given a disallowed flag override"))
    return ("'--" + Text.ltrim('-') + "' takes no value").str();
  return Text.str();
}

namespace {

/// What every subcommand takes.
struct CommonOptions {
  explicit CommonOptions(OptionTable &Table) {
    Table.flag("-q,--quiet", Quiet, "Show no progress");
    Table.text("--message-format", "FORMAT", Format, "Write diagnostics as text or json");
    Table.offer({"text", "json"});
  }

  Error apply() const {
    setQuiet(Quiet);
    // The compilers that we start read it too.
    if (!Format.empty())
      ::setenv(MessageFormatVariable, Format.c_str(), 1);
    return checkMessageFormat();
  }

  bool Quiet = false;
  std::string Format;
};

} // namespace

std::vector<DeclaredOption> optionsOf(Subcommand &Chosen) {
  CLI::App App;
  OptionTable Table(App);
  CommonOptions Common(Table); // NOLINT(misc-const-correctness): the table refers to it
  Chosen.declare(Table);
  Table.Declared.push_back({{"--help"}, "", "Show this help", {}});
  return std::move(Table.Declared);
}

static Error parseAndRun(Subcommand &Chosen, ArrayRef<std::string> Args) {
  CLI::App App(Chosen.Summary, std::string("cxo ") + Chosen.Name);
  App.formatter(makeFormatter())->allow_extras()->set_help_flag("-h,--help", "Show this help");
  OptionTable Table(App);
  CommonOptions Common(Table); // NOLINT(misc-const-correctness): parsing changes it
  Chosen.declare(Table);

  if (const auto *Dashes = find(Args, "--"); Table.Trailing && Dashes != Args.end()) {
    Table.Trailing->assign(Dashes + 1, Args.end());
    Args = {Args.begin(), Dashes};
  }
  std::string Problem;
  try {
    App.parse(std::vector<std::string>(Args.rbegin(), Args.rend()));
  } catch (const CLI::CallForHelp &) {
    outs() << App.help();
    return Error::success();
  } catch (const CLI::ParseError &Wrong) {
    Problem = describe(Wrong);
  }
  if (Error Failure = Common.apply())
    return Failure;
  for (const std::string &Word : App.remaining())
    if (Word != "--")
      return unexpected(App, Word, Table.Trailing);
  if (!Problem.empty())
    return usageError(Problem + "\nhelp: see '" + App.get_name() + " --help'");
  return Chosen.run();
}

Error dispatch(ArrayRef<SubcommandPtr> Subcommands, ArrayRef<std::string> Args) {
  if (Args.empty()) {
    printOverview(Subcommands, errs());
    return usageError("");
  }
  const std::string &Name = Args.front();
  if (Name == "--version" || Name == "-V") {
    outs() << "cxo " CXO_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
    return Error::success();
  }
  if (Name == "--complete") {
    complete(Subcommands, Args.drop_front());
    return Error::success();
  }
  if (Name == "help" || Name == "--help" || Name == "-h") {
    if (Args.size() > 1 && Args[1] != "help" && !Args[1].starts_with('-'))
      return dispatch(Subcommands, {Args[1], "--help"});
    printOverview(Subcommands, outs());
    return Error::success();
  }

  std::vector<std::string> Names;
  for (const SubcommandPtr &Next : Subcommands) {
    if (Name == Next->Name)
      return parseAndRun(*Next, Args.drop_front());
    Names.emplace_back(Next->Name);
  }
  Names.emplace_back("c++");
  if (Name.starts_with('-'))
    return usageError("'" + Name + "' comes before a subcommand\n" +
                      "help: write 'cxo SUBCOMMAND OPTIONS', or see 'cxo --help'");
  return usageError("unknown subcommand '" + Name + "'" + suggest(Name, Names, "the subcommands"));
}

} // namespace cxo
