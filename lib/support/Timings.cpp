#include "support/Timings.h"

#include "support/Path.h"
#include "support/Record.h"
#include "support/Trace.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <set>

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace cxo {
namespace {

constexpr const char *Variable = "CXO_TIMINGS";
constexpr std::array<StringLiteral, 8> Columns = {"parse", "extract", "lower",  "optimize",
                                                  "ptx",   "cubin",   "object", "link"};
constexpr std::size_t MostRows = 20;

void append(StringRef File, StringRef Stage, double Seconds, StringRef Reused) {
  const std::string Log = environment(Variable).str();
  if (Log.empty())
    return;
  RecordWriter Out;
  Out.text(File).text(Stage).number(static_cast<std::uint64_t>(Seconds * 1e6)).text(Reused);
  // One write, so that the records of several compilers do not mix.
  const int Descriptor = ::open(Log.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (::write(Descriptor, Out.bytes().data(), Out.bytes().size()) < 0)
    trace("cannot record a time in " + Log);
  ::close(Descriptor);
}

struct Row {
  std::string File;
  std::array<double, Columns.size()> Seconds = {};
  double Sum = 0;
  std::set<StringRef> Reused;

  void add(StringRef Stage, double Time) {
    if (const auto *Column = find(Columns, Stage); Column != Columns.end())
      Seconds[Column - Columns.begin()] += Time;
    Sum += Time;
  }

  void print() const {
    for (const double Time : Seconds)
      errs() << formatv("{0,9}", Time > 0 ? formatSeconds(Time) : "-");
    errs() << "  " << File << (Reused.empty() ? "" : " (cached: " + join(Reused, ", ") + ")")
           << '\n';
  }
};

} // namespace

void recordTime(StringRef File, StringRef Stage, double Seconds) {
  append(File, Stage, Seconds, "");
}

void recordReuse(StringRef File, StringRef What) { append(File, "", 0, What); }

Expected<std::unique_ptr<Timings>> Timings::start() {
  Expected<TempFolder> Folder = TempFolder::create();
  if (!Folder)
    return Folder.takeError();
  return std::make_unique<Timings>(std::move(*Folder));
}

Timings::Timings(TempFolder Scratch) : Folder(std::move(Scratch)) {
  ::setenv(Variable, joinPath(Folder.path(), "times").c_str(), 1);
}

Timings::~Timings() { ::unsetenv(Variable); }

void Timings::print() const {
  const std::string Log =
      expectedToOptional(readFile(joinPath(Folder.path(), "times"))).value_or("");
  std::map<StringRef, Row> ByFile;
  Row All;
  for (RecordReader In(Log); !In.atEnd();) {
    const StringRef File = In.text(), Stage = In.text();
    const double Seconds = static_cast<double>(In.number()) / 1e6;
    Row &Own = ByFile[File];
    Own.File = File;
    Own.add(Stage, Seconds);
    All.add(Stage, Seconds);
    if (const StringRef Reused = In.text(); !Reused.empty())
      Own.Reused.insert(Reused);
  }

  SmallVector<Row, 0> Rows(make_second_range(ByFile));
  sort(Rows, [](const Row &A, const Row &B) {
    return std::tie(B.Sum, A.File) < std::tie(A.Sum, B.File);
  });
  if (!Rows.empty()) {
    for (const StringRef Name : Columns)
      errs() << formatv("{0,9}", Name);
    errs() << '\n';
  }
  for (const Row &Each : ArrayRef(Rows).take_front(MostRows))
    Each.print();
  All.File = "total";
  if (Rows.size() > 1)
    All.print();
  errs() << formatSeconds(Clock.seconds()) << " from start to end"
         << (Rows.empty() ? ", with nothing to compile\n" : "; stages and files overlap\n");
}

} // namespace cxo
