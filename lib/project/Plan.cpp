#include "project/Plan.h"

#include "project/PkgConfig.h"
#include "project/TargetFolder.h"
#include "support/Error.h"
#include "support/Path.h"
#include "support/Process.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace llvm;

namespace cxo {
namespace {

using Words = std::vector<std::string>;

struct Library {
  const Package *Owner;
  const Target *Itself;
};

/// A relative path that no program takes for an option or a response file.
std::string asOperand(const std::string &Path) {
  return Path.starts_with('-') || Path.starts_with('@') ? "./" + Path : Path;
}

Words deviceFlags(const Profile &Chosen, const BuildOptions &Options, const ArchList &Archs) {
  Words Flags = {"--offload-arch=" + Archs.str()};
  if (int Level = Options.DeviceOpt.value_or(Chosen.DeviceOpt); Level != 3)
    Flags.push_back("--device-opt=" + std::to_string(Level));
  for (auto [Wanted, Flag] :
       {std::pair(Options.NoFmad || !Chosen.Fmad, "--no-fmad"),
        {Options.FastMath || Chosen.FastMath, "--fast-math"},
        {Options.LineInfo || Chosen.LineInfo, "--lineinfo"},
        {Options.DeviceDebug, "--device-debug"},
        {Options.UncheckedIndexing || Chosen.UncheckedIndexing, "--unchecked-indexing"},
        {Options.Remarks, "--remarks"},
        {Options.Sanitize, "--device-sanitize"}})
    if (Wanted)
      Flags.emplace_back(Flag);
  return Flags;
}

/// `cxo c++` would take a .c file for C++, as clang++ does.
Words forC(Words Flags) {
  llvm::erase_if(Flags,
                 [](StringRef Flag) { return Flag.starts_with("-std=") && Flag.contains("++"); });
  append_values(Flags, "-x", "c");
  return Flags;
}

class Planner {
public:
  Planner(const Project &Opened, const BuildOptions &Options)
      : Opened(Opened), Chosen(Options.Debug ? Opened.own().Debug : Opened.own().Release) {
    // Relative paths keep the name of the user's folder, whatever it holds, out of every command.
    const TargetFolder Folder(Opened.InPlace ? "target" : Opened.TargetFolder);
    Result.ProductFolder = Folder.products(Options.profileName());
    Result.WorkFolder = Folder.work(Options.profileName());
    Result.Archs = Options.Archs.value_or(Opened.own().Archs);
    Result.Emit = Options.Emit;
    DeviceFlags = deviceFlags(Chosen, Options, Result.Archs);
  }

  Expected<Plan> run() {
    for (const Package &Owner : Opened.Packages) {
      if (Error Failure = queryModules(Owner.Common))
        return Failure;
      for (const Target *Next : inBuildOrder(Owner)) {
        if (!Next->isLibrary() && &Owner != &Opened.own())
          continue;
        if (Error Failure = queryModules(Next->Own))
          return Failure;
        if (Error Failure = addTarget(Owner, *Next))
          return Failure;
      }
    }
    return std::move(Result);
  }

private:
  Error queryModules(const Settings &From) {
    for (const Located &Module : From.PkgConfig)
      if (!Modules.contains(Module.Text))
        if (Error Failure = queryPkgConfig(Module).moveInto(Modules[Module.Text]))
          return Failure;
    return Error::success();
  }

  static void addWithUses(const Package &Owner, const Target &Next,
                          SetVector<const Target *> &Order) {
    if (Order.contains(&Next))
      return;
    for (const std::string &Name : reverse(Next.Uses))
      addWithUses(Owner, *Owner.findTarget(Name), Order);
    Order.insert(&Next);
  }

  /// Each target after those that it uses.
  static SetVector<const Target *> inBuildOrder(const Package &Owner) {
    SetVector<const Target *> Order;
    for (const Target &Next : reverse(Owner.Targets))
      if (Next.isLibrary())
        addWithUses(Owner, Next, Order);
    for (const Target &Next : Owner.Targets)
      Order.insert(&Next);
    return Order;
  }

  /// `Owner` and every package below it, each before those that it depends on.
  std::vector<const Package *> packagesFrom(const Package &Owner) const {
    StringSet<> Wanted = {Owner.Name};
    std::vector<const Package *> Found;
    for (const Package &Next : reverse(Opened.Packages)) {
      if (!Wanted.contains(Next.Name))
        continue;
      Found.push_back(&Next);
      for (const Dependency &Below : Next.Dependencies)
        Wanted.insert(Below.Name);
    }
    return Found;
  }

  /// In the order that a linker needs: each before those that it uses.
  std::vector<Library> librariesOf(const Package &Owner, const Target &User) const {
    std::vector<Library> Libraries;
    for (const Package *Next : packagesFrom(Owner)) {
      SetVector<const Target *> Order;
      if (Next == &Owner)
        addWithUses(Owner, User, Order);
      else
        Order = inBuildOrder(*Next);
      for (const Target *Used : reverse(Order))
        if (Used != &User && Used->isLibrary())
          Libraries.push_back({Next, Used});
    }
    return Libraries;
  }

  /// `Path`, as `Owner` wrote it, for a command that runs in the project's root.
  std::string fromRoot(const Package &Owner, StringRef Path) const {
    if (&Owner == &Opened.own() || sys::path::is_absolute(Path))
      return asOperand(Path.str());
    return asOperand(joinPath(relativePath(Owner.Folder, Opened.root()), Path));
  }

  std::string workFolderOf(const Package &Owner, const Target &Next) const {
    return &Owner == &Opened.own() ? TargetFolder::objects(Result.WorkFolder, Next.Name)
                                   : joinPath(Result.WorkFolder, "deps", Owner.Name, Next.Name);
  }

  /// Shared libraries lie beside the programs, which find them there at run time.
  std::string outputOf(const Package &Owner, const Target &Next) const {
    if (&Owner == &Opened.own() || Next.Kind == TargetKind::SharedLibrary)
      return joinPath(Result.ProductFolder, Next.fileName());
    return joinPath(workFolderOf(Owner, Next), Next.fileName());
  }

  void addPreprocessorFlags(const Package &Owner, const Settings &From, Words &Flags) const {
    for (const std::string &Folder : From.Include)
      append_values(Flags, "-I", fromRoot(Owner, Folder));
    for (const std::string &Define : From.Defines)
      Flags.push_back("-D" + Define);
    for (const Located &Module : From.PkgConfig)
      append_range(Flags, Modules.at(Module.Text).Compile);
  }

  /// For compiling and for linking. The more specific come later, and so win.
  Words commonFlags(const Package &Owner, const Target &Next) const {
    Words Flags = {"-O" + std::to_string(Chosen.OptLevel)};
    if (Chosen.Debug)
      Flags.emplace_back("-g");
    append_range(Flags, DeviceFlags);
    for (const Settings *From : {&Owner.Common, &Chosen.Own, &Next.Own})
      append_range(Flags, From->Flags);
    return Flags;
  }

  Words compileFlags(const Package &Owner, const Target &Next) const {
    Words Flags = {"-std=" + Owner.Standard};
    if (Next.isLibrary())
      Flags.emplace_back("-fPIC");
    addPreprocessorFlags(Owner, Next.Own, Flags);
    for (const Package *Visible : packagesFrom(Owner))
      addPreprocessorFlags(*Visible, Visible->Common, Flags);
    addPreprocessorFlags(Opened.own(), Chosen.Own, Flags);
    append_range(Flags, commonFlags(Owner, Next));
    return Flags;
  }

  void addLinkFlags(const Package &Owner, const Settings &From, Step &Link) const {
    for (StringRef Word : From.LinkFlags) {
      if (Word.size() > 2 && Word.consume_front("-L"))
        Link.LinkFlags.push_back("-L" + fromRoot(Owner, Word));
      else if (!Word.starts_with('-') && sys::fs::exists(absolutePath(Word, Owner.Folder)))
        Link.LinkFlags.push_back(fromRoot(Owner, Word));
      else
        Link.LinkFlags.push_back(Word.str());
    }
    for (const Located &Module : From.PkgConfig)
      append_range(Link.LinkFlags, Modules.at(Module.Text).Link);
  }

  /// A link must be redone when a library that cxo does not build changes.
  Words filesNamedBy(const Words &LinkFlags) const {
    Words Folders, Names, Candidates;
    for (auto [Index, Flag] : enumerate(LinkFlags)) {
      StringRef Word = Flag;
      if (Index > 0 && (LinkFlags[Index - 1] == "-L" || LinkFlags[Index - 1] == "-l"))
        (LinkFlags[Index - 1] == "-L" ? Folders : Names).push_back(Flag);
      else if (Word.consume_front("-L"))
        Folders.push_back(Word.str());
      else if (Word.consume_front("-l"))
        Names.push_back(Word.str());
      else if (!Word.starts_with('-'))
        Candidates.push_back(Flag);
    }
    for (const std::string &Folder : Folders)
      for (const std::string &Name : Names)
        for (const std::string &File :
             {"lib" + Name + ".a", "lib" + Name + ".so", StringRef(Name).split(':').second.str()})
          Candidates.push_back(joinPath(Folder, File));
    llvm::erase_if(Candidates, [&](StringRef Path) {
      return !sys::fs::is_regular_file(absolutePath(Path, Opened.root()));
    });
    return Candidates;
  }

  void completeLink(const Package &Owner, const Target &Next, Step &Link) const {
    Link.Flags = commonFlags(Owner, Next);
    if (Next.Kind == TargetKind::SharedLibrary)
      append_values(Link.Flags, "-shared", "-Xlinker", "-soname=" + Next.fileName());
    addLinkFlags(Owner, Next.Own, Link);

    if (Next.Kind == TargetKind::Test && !TestedCode.empty())
      Link.Inputs.push_back(TestedCode);
    bool UsesShared = false;
    for (auto [Provider, Used] : librariesOf(Owner, Next)) {
      Link.Inputs.push_back(outputOf(*Provider, *Used));
      addLinkFlags(*Provider, Used->Own, Link);
      UsesShared |= Used->Kind == TargetKind::SharedLibrary;
    }
    if (UsesShared)
      Link.Flags.emplace_back("-Wl,-rpath,$ORIGIN");
    for (const Package *Visible : packagesFrom(Owner))
      addLinkFlags(*Visible, Visible->Common, Link);
    addLinkFlags(Opened.own(), Chosen.Own, Link);
    Link.ForeignInputs = filesNamedBy(Link.LinkFlags);
  }

  void addEmission(const Target &Next, const Words &Objects) {
    Step Emit;
    Emit.Kind = Step::Link;
    Emit.Output = Result.productOf(Next);
    Emit.Subject = sys::path::filename(Emit.Output);
    Emit.Inputs = Objects;
    completeLink(Opened.own(), Next, Emit);
    Emit.Flags.push_back("--emit=" + Result.Emit);
    Result.Steps.push_back(std::move(Emit));
  }

  /// An archive, so that a test gets only the objects that it needs.
  void addTestedCode(const Target &Program, const Words &Objects) {
    Step Archive;
    Archive.Kind = Step::Archive;
    Archive.Subject = "src for the tests";
    Archive.Output = TestedCode = joinPath(workFolderOf(Opened.own(), Program), "tested.a");
    for (auto [Source, Object] : zip_equal(Program.Sources, Objects))
      if (Source != Program.MainSource)
        Archive.Inputs.push_back(Object);
    Result.Steps.push_back(std::move(Archive));
  }

  Error addTarget(const Package &Owner, const Target &Next) {
    Step Last;
    Last.Kind = Next.Kind == TargetKind::StaticLibrary ? Step::Archive : Step::Link;
    Last.Subject = Next.fileName();
    Last.Output = outputOf(Owner, Next);
    if (auto [Other, IsNew] = Makers.try_emplace(Last.Output, Owner.Name); !IsNew)
      return failure("packages '" + Other->second + "' and '" + Owner.Name + "' both make '" +
                     Last.Subject + "'\nhelp: rename one of the two targets");

    const Words Flags = compileFlags(Owner, Next);
    for (const std::string &Source : Next.Sources) {
      Step Compile;
      Compile.Subject = fromRoot(Owner, Source);
      Compile.Inputs = {Compile.Subject};
      Compile.Flags = Source.ends_with(".c") ? forC(Flags) : Flags;
      // With the command in its name, an object cannot pass for one that other flags made, even if
      // Ninja was killed before it could note which those were.
      const std::string Hash =
          shortHash(quoteCommand({Opened.root(), Source, quoteCommand(Flags)}));
      Compile.Output = joinPath(workFolderOf(Owner, Next),
                                sys::path::stem(Source).take_front(100) + "-" + Hash + ".o");
      Last.Inputs.push_back(Compile.Output);
      Result.Steps.push_back(std::move(Compile));
    }
    if (!Next.MainSource.empty() && Next.Sources.size() > 1)
      addTestedCode(Next, Last.Inputs);
    if (!Result.Emit.empty() && &Owner == &Opened.own())
      addEmission(Next, Last.Inputs);
    if (Last.Kind == Step::Link)
      completeLink(Owner, Next, Last);
    Result.Steps.push_back(std::move(Last));
    return Error::success();
  }

  const Project &Opened;
  const Profile &Chosen;
  Words DeviceFlags;
  std::map<std::string, ModuleFlags> Modules;
  /// The package that makes each executable and library.
  StringMap<std::string> Makers;
  /// The archive that `addTestedCode` planned, if any.
  std::string TestedCode;
  Plan Result;
};

} // namespace

Words Step::compilerArguments() const {
  Words Arguments = Flags;
  if (Kind == Compile)
    Arguments.emplace_back("-c");
  append_range(Arguments, Inputs);
  append_range(Arguments, LinkFlags);
  append_values(Arguments, "-o", Output);
  return Arguments;
}

std::string Plan::productOf(const Target &Own) const {
  if (!Emit.empty())
    return joinPath(ProductFolder, Own.Name + "." + (Emit == "llvm" ? "ll" : Emit));
  return joinPath(ProductFolder, Own.fileName());
}

std::vector<const Step *> Plan::stepsFor(ArrayRef<const Target *> Goals) const {
  StringSet<> Wanted;
  for (const Target *Goal : Goals)
    Wanted.insert(productOf(*Goal));
  std::vector<const Step *> Needed;
  for (const Step &Next : reverse(Steps)) {
    if (!Wanted.contains(Next.Output))
      continue;
    Needed.push_back(&Next);
    Wanted.insert_range(Next.Inputs);
  }
  std::ranges::reverse(Needed);
  return Needed;
}

Expected<Plan> makePlan(const Project &Opened, const BuildOptions &Options) {
  return Planner(Opened, Options).run();
}

} // namespace cxo
