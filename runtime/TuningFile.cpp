#include "runtime/TuningFile.h"

#include "runtime/Error.h"
#include "runtime/Text.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <mutex>
#include <optional>
#include <set>
#include <stdexcept>
#include <tuple>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cxo::rt {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view Magic = "cxo-tuning", Version = "1";
constexpr std::string_view Legend =
    "# family | device (multiprocessors) | size | fastest variant | stamp | time";
constexpr std::size_t MostBytes = std::size_t{16} << 20, MostComplaints = 5;

/// Each family reads the file for itself, and one message is enough.
void warnOnce(const std::string &Message) {
  static std::mutex Lock;
  static auto &Said = *new std::set<std::string>;
  const std::scoped_lock Guard(Lock);
  if (Said.insert(Message).second)
    std::fprintf(stderr, "cxo: %s\n", Message.c_str());
}

//===--- Lines ---===//

std::string_view withoutComment(std::string_view Line) {
  return trim(Line.substr(0, Line.find('#')));
}

std::vector<std::string_view> split(std::string_view Text, char Separator) {
  std::vector<std::string_view> Parts;
  for (std::size_t End = 0; End != Text.npos; Text.remove_prefix(End + 1)) {
    End = Text.find(Separator);
    Parts.push_back(trim(Text.substr(0, End)));
  }
  return Parts;
}

template <class Number> bool parse(std::string_view Text, Number &Into, int Base = 10) {
  const auto [End, Error] = std::from_chars(Text.data(), Text.data() + Text.size(), Into, Base);
  return Error == std::errc() && End == Text.data() + Text.size();
}

std::optional<TuningEntry> parseEntry(std::string_view Line) {
  const std::vector<std::string_view> Fields = split(withoutComment(Line), '|');
  // The time is for people. A line that has its place was not cut short within the stamp.
  if (Fields.size() != 6 || !isTuningName(Fields[0]) || !isTuningName(Fields[3]))
    return {};
  TuningEntry Entry = {std::string(Fields[0]), std::string(Fields[1]), {}, std::string(Fields[3])};
  if (Fields[2] != "-")
    for (const std::string_view Number : split(Fields[2], 'x'))
      if (!parse(Number, Entry.Size.emplace_back()))
        return {};
  if (!parse(Fields[4], Entry.Stamp, 16))
    return {};
  return Entry;
}

std::string spellEntry(const TuningEntry &Entry, double Seconds) {
  char Stamp[9], Time[32];
  std::snprintf(Stamp, sizeof Stamp, "%08x", Entry.Stamp);
  char *End =
      std::to_chars(Time, Time + sizeof Time, Seconds * 1e3, std::chars_format::general, 4).ptr;
  return concat(Entry.Family, " | ", Entry.Device, " | ", spellSize(Entry.Size), " | ",
                Entry.Variant, " | ", Stamp, " | ", std::string_view(Time, End), " ms");
}

/// The version that a header names, or nothing for any other line.
std::optional<std::string_view> versionOn(std::string_view Line) {
  Line = withoutComment(Line);
  if (!Line.starts_with(Magic) || Line.find('|') != Line.npos)
    return {};
  return trim(Line.substr(Magic.size()));
}

/// A file's text, and how to write it back as it was.
struct Document {
  struct Line {
    /// A line that has no end gets `LineEnd`.
    std::string Text, End;
  };
  std::string_view Mark, LineEnd = "\n";
  std::vector<Line> Lines;
};

/// Throws unless the text is blank or has this version's header.
Document parseDocument(std::string_view Text) {
  Document Parsed;
  if (Text.starts_with("\xff\xfe") || Text.starts_with("\xfe\xff"))
    throw std::runtime_error("it is in UTF-16 or UTF-32; save it as UTF-8");
  if (Text.starts_with(ByteOrderMark))
    Parsed.Mark = ByteOrderMark;
  Text.remove_prefix(Parsed.Mark.size());
  if (Text.find("\r\n") != Text.npos)
    Parsed.LineEnd = "\r\n";

  bool Blank = true, Headed = false;
  while (!Text.empty()) {
    const std::string_view Line = Text.substr(0, Text.find_first_of("\r\n"));
    Text.remove_prefix(Line.size());
    const std::string_view End = Text.substr(0, Text.starts_with("\r\n") ? 2 : 1);
    Text.remove_prefix(End.size());
    Parsed.Lines.push_back({std::string(Line), std::string(End)});
    Blank &= trim(Line).empty();
    // A merge may leave a second header, or a marker before the first.
    if (const auto Named = versionOn(Line)) {
      if (*Named != Version)
        throw std::runtime_error(concat("it has format '", Named->substr(0, 20),
                                        "', and this program reads format ", Version));
      Headed = true;
    }
  }
  if (Blank)
    Parsed.Lines = {{concat(Magic, " ", Version), ""}, {std::string(Legend), ""}};
  else if (!Headed)
    throw std::runtime_error(concat("it lacks the line '", Magic, " ", Version, "'"));
  return Parsed;
}

/// New entries go in order, so that people who tune different things change different places.
/// The comments of the lines that one replaces move to it.
void place(std::vector<Document::Line> &Lines, const TuningEntry &Entry, std::string Spelled) {
  const auto Key = [](const TuningEntry &Of) { return std::tie(Of.Family, Of.Device, Of.Size); };
  std::vector<Document::Line> Kept;
  std::optional<std::size_t> Own, After;
  for (Document::Line &Line : Lines) {
    const std::optional<TuningEntry> Old = parseEntry(Line.Text);
    if (Old && Key(*Old) == Key(Entry)) {
      Own = Own.value_or(Kept.size());
      if (const std::size_t Comment = Line.Text.find('#'); Comment != Line.Text.npos)
        Spelled += " " + Line.Text.substr(Comment);
      continue;
    }
    if (Old && Key(Entry) < Key(*Old))
      After = After.value_or(Kept.size());
    Kept.push_back(std::move(Line));
  }
  Kept.insert(Kept.begin() + Own.value_or(After.value_or(Kept.size())), {std::move(Spelled), ""});
  Lines = std::move(Kept);
}

//===--- The disk ---===//

template <class Result> Result check(Result Returned) {
  if (Returned < 0)
    throw std::system_error(errno, std::generic_category());
  return Returned;
}

class OpenFile {
public:
  /// Without O_NONBLOCK, opening a pipe would wait.
  OpenFile(const fs::path &Path, int Flags)
      : Handle(check(::open(Path.c_str(), Flags | O_CLOEXEC | O_NONBLOCK, 0666))) {}
  OpenFile(const OpenFile &) = delete;
  OpenFile &operator=(const OpenFile &) = delete;
  ~OpenFile() { ::close(Handle); }

  struct stat status() const {
    struct stat Status = {};
    check(::fstat(Handle, &Status));
    return Status;
  }

  std::string read() const {
    if (!S_ISREG(status().st_mode))
      throw std::runtime_error("it is not a regular file");
    std::string Text;
    char Part[4096];
    while (const ssize_t Count = check(TEMP_FAILURE_RETRY(::read(Handle, Part, sizeof Part))))
      if (Text.append(Part, Count).size() > MostBytes)
        throw std::runtime_error(concat("it is larger than ", Bytes{MostBytes}));
    return Text;
  }

  void write(std::string_view Text) const {
    while (!Text.empty())
      Text.remove_prefix(check(TEMP_FAILURE_RETRY(::write(Handle, Text.data(), Text.size()))));
    check(::fsync(Handle));
  }

  const int Handle;
};

/// Readers take no lock, so they must find the old file or the new one, whole.
void replace(const fs::path &File, std::string_view Text, mode_t Mode) {
  // The lock makes this name the caller's, and any file that has it a crashed writer's.
  const fs::path Fresh = fs::path(File) += ".cxo-new";
  try {
    ::unlink(Fresh.c_str());
    const OpenFile Written(Fresh, O_WRONLY | O_CREAT | O_EXCL);
    ::fchmod(Written.Handle, Mode & 0777);
    Written.write(Text);
    check(::rename(Fresh.c_str(), File.c_str()));
  } catch (...) {
    ::unlink(Fresh.c_str());
    throw;
  }
}

/// False if another writer replaced the file while this one waited for the lock.
bool trySave(const fs::path &File, const TuningEntry &Entry, double Seconds) {
  const OpenFile Old(File, O_RDWR | O_CREAT);
  check(TEMP_FAILURE_RETRY(::flock(Old.Handle, LOCK_EX)));
  const struct stat Locked = Old.status();
  struct stat Named = {};
  if (::stat(File.c_str(), &Named) != 0 || Named.st_ino != Locked.st_ino)
    return false;

  Document Text = parseDocument(Old.read());
  place(Text.Lines, Entry, spellEntry(Entry, Seconds));
  std::string Whole(Text.Mark);
  for (const auto &[Line, End] : Text.Lines)
    Whole.append(Line).append(End.empty() ? Text.LineEnd : End);
  // A symbolic link stays one.
  replace(fs::canonical(File), Whole, Locked.st_mode);
  return true;
}

bool keepsNothing(const fs::path &File) { return File == "/dev/null"; }

} // namespace

bool isTuningName(std::string_view Name) {
  return !Name.empty() && Name.size() <= 100 && Name == trim(Name) &&
         Name.find_first_of("|#,=") == Name.npos &&
         std::ranges::all_of(Name, [](char Each) { return Each >= ' ' && Each <= '~'; });
}

std::string spellSize(const std::vector<std::size_t> &Size) {
  std::string Text;
  for (const std::size_t Number : Size)
    Text += concat(Text.empty() ? "" : "x", Number);
  return Text.empty() ? "-" : Text;
}

std::vector<TuningEntry> readTuningFile(const fs::path &File) try {
  if (keepsNothing(File) || !fs::exists(File))
    return {};
  std::vector<TuningEntry> Entries;
  std::size_t Number = 0, Complaints = 0;
  for (const auto &[Line, End] : parseDocument(OpenFile(File, O_RDONLY).read()).Lines) {
    ++Number;
    if (std::optional<TuningEntry> Entry = parseEntry(Line))
      Entries.push_back(std::move(*Entry));
    else if (!withoutComment(Line).empty() && !versionOn(Line) && Complaints++ < MostComplaints)
      warnOnce(concat(File.native(), ":", Number, ": ignoring a line that is not ",
                      "'family | device | size | variant | stamp | time'"));
  }
  return Entries;
} catch (const std::runtime_error &Failure) {
  warnOnce(concat("ignoring the tuning file ", File.native(), ": ", Failure.what()));
  return {};
}

void saveTuningEntry(const fs::path &File, const TuningEntry &Entry, double Seconds) try {
  while (!keepsNothing(File) && !trySave(File, Entry, Seconds)) {
  }
} catch (const std::runtime_error &Failure) {
  warnOnce(concat("cannot save to the tuning file ", File.native(), ": ", Failure.what()));
}

} // namespace cxo::rt
