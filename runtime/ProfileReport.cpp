#include "runtime/ProfileReport.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>

namespace cxo::rt {
namespace {

constexpr std::size_t MostTraceEvents = 1'000'000;
/// Perfetto gives process and thread 0 a meaning of their own.
constexpr unsigned HostNumber = 1;

bool runsCode(const Activity &Done) {
  return Done.What == Activity::Kernel || Done.What == Activity::Replay;
}

const char *nameOf(const Activity &Done) {
  constexpr std::array Names = {"",    "(graph replay)", "host to device", "device to host", "copy",
                                "fill"};
  return Done.What == Activity::Kernel ? Done.Name : Names[Done.What];
}

/// With no `printf`, whose decimal point is the program's locale's.
std::string fixed(double Value, unsigned Decimals) {
  std::string Digits = std::to_string(std::llround(std::max(Value, 0.0) * std::pow(10, Decimals)));
  if (Digits.size() <= Decimals)
    Digits.insert(0, Decimals + 1 - Digits.size(), '0');
  return Decimals ? Digits.insert(Digits.size() - Decimals, ".") : Digits;
}

/// With three or four digits. Each of `Units` is `Step` of the one before.
std::string scaled(double Value, double Step, std::initializer_list<const char *> Units) {
  const char *const *Unit = Units.begin();
  for (; Value >= Step && Unit + 1 != Units.end(); ++Unit)
    Value /= Step;
  const bool Whole = Value >= 100 || std::string_view(*Unit) == "B";
  return fixed(Value, Whole ? 0 : Value >= 10 ? 1 : 2) + " " + *Unit;
}

std::string timeText(double Seconds) { return scaled(Seconds * 1e6, 1000, {"us", "ms", "s"}); }

/// The last cell is a name, and may be of any length.
void printRow(std::FILE *Out, std::initializer_list<std::string> Cells, std::string_view Name) {
  for (const std::string &Cell : Cells)
    std::fprintf(Out, "%11s", Cell.c_str());
  std::fprintf(Out, "  %.*s\n", static_cast<int>(Name.size()), Name.data());
}

/// The length of the UTF-8 sequence that `Text` starts with, or 0 if it has none.
std::size_t sequenceLength(std::string_view Text) {
  const auto Byte = [&](std::size_t At) { return static_cast<unsigned char>(Text[At]); };
  const std::size_t Length = Byte(0) < 0x80 ? 1 : Byte(0) < 0xe0 ? 2 : Byte(0) < 0xf0 ? 3 : 4;
  if (Length == 1)
    return 1;
  if (Byte(0) < 0xc2 || Byte(0) > 0xf4 || Text.size() < Length)
    return 0;
  for (std::size_t At = 1; At < Length; ++At)
    if ((Byte(At) & 0xc0) != 0x80)
      return 0;
  const unsigned Start = Byte(0) << 8 | Byte(1);
  const bool Barred = (Start >= 0xe080 && Start < 0xe0a0) || (Start >= 0xeda0 && Start < 0xee00) ||
                      (Start >= 0xf080 && Start < 0xf090) || Start >= 0xf490;
  return Barred ? 0 : Length;
}

std::string jsonString(std::string_view Text) {
  std::string Json = "\"";
  while (!Text.empty()) {
    const std::size_t Length = sequenceLength(Text);
    if (Length == 0)
      Json += "\\ufffd";
    else if (Text[0] == '"' || Text[0] == '\\')
      Json += {'\\', Text[0]};
    else if (const auto Code = static_cast<unsigned char>(Text[0]); Code < ' ')
      Json += concat("\\u00", Code / 16) + "0123456789abcdef"[Code % 16];
    else
      Json += Text.substr(0, Length);
    Text.remove_prefix(std::max<std::size_t>(Length, 1));
  }
  return Json + '"';
}

std::string listOf(dim3 Dim) { return concat("[", Dim.x, ",", Dim.y, ",", Dim.z, "]"); }

std::string argumentsOf(const Activity &Done) {
  if (Done.What == Activity::Replay)
    return "";
  if (Done.What != Activity::Kernel)
    return concat(R"("bytes":)", Done.Bytes);
  return concat(R"("grid":)", listOf(Done.Grid), R"(,"block":)", listOf(Done.Block),
                R"(,"shared_bytes":)", Done.Bytes,
                Done.Occupancy < 0 ? "" : R"(,"occupancy":)" + fixed(Done.Occupancy, 4));
}

/// The rows that took longest come first.
template <class Sums> auto byTime(const Sums &Rows) {
  std::vector<const typename Sums::value_type *> Sorted;
  Sorted.reserve(Rows.size());
  for (const auto &Row : Rows)
    Sorted.push_back(&Row);
  std::ranges::sort(Sorted, std::greater(), [](auto *Row) { return Row->second.Seconds; });
  return Sorted;
}

} // namespace

bool ProfileReport::hasRoom() {
  const bool Room = Slices.size() + Notes.size() < MostTraceEvents;
  LeftOut += !Room;
  return Room;
}

void ProfileReport::add(const Activity &Done, const Properties &Device, const void *Queue,
                        double Start, double Length) {
  DeviceSums &Sums = Devices[Device.Id];
  if (!std::exchange(Sums.Info, &Device))
    Sums.Number = HostNumber + Devices.size();
  Sum &Row = (runsCode(Done) ? Sums.Kernels : Sums.Transfers)[nameOf(Done)];
  Row.Shortest = Row.Count++ ? std::min(Row.Shortest, Length) : Length;
  Row.Longest = std::max(Row.Longest, Length);
  Row.Seconds += Length;
  Row.Bytes += Done.Bytes;
  Row.Occupancy += Done.Occupancy * Length;

  if (!hasRoom())
    return;
  // Viewers drop a slice that overlaps another of its track, if only by a rounding error.
  constexpr double Gap = 2e-9;
  Track &Lane = Sums.Tracks.try_emplace(Queue, Sums.Tracks.size() + 1).first->second;
  Start = std::max(Start, Lane.End + Gap);
  Lane.End = Start + Length;
  Slices.push_back({Done, Sums.Number, Lane.Number, Start, Length});
}

void ProfileReport::add(HostNote Note) {
  if (hasRoom())
    Notes.push_back(std::move(Note));
}

void ProfileReport::printSummary(std::FILE *Out) const {
  if (Devices.empty())
    std::fputs("\nNo kernel or transfer was measured.\n", Out);
  for (const auto &[Id, Sums] : Devices) {
    std::fprintf(Out, "\nProfile of %s (%s)\n", Sums.Info->Id.c_str(), Sums.Info->Name.c_str());
    if (!Sums.Kernels.empty())
      printRow(Out, {"total", "launches", "mean", "shortest", "longest", "occupancy"}, "kernel");
    for (const auto *Each : byTime(Sums.Kernels)) {
      const Sum &Row = Each->second;
      printRow(Out,
               {timeText(Row.Seconds), concat(Row.Count),
                timeText(Row.Seconds / static_cast<double>(Row.Count)), timeText(Row.Shortest),
                timeText(Row.Longest),
                Row.Occupancy > 0 ? fixed(100 * Row.Occupancy / Row.Seconds, 0) + "%" : "-"},
               Each->first);
    }
    if (!Sums.Transfers.empty())
      printRow(Out, {"total", "count", "size", "rate"}, "transfer");
    for (const auto *Each : byTime(Sums.Transfers)) {
      const Sum &Row = Each->second;
      const auto Size = static_cast<double>(Row.Bytes);
      printRow(Out,
               {timeText(Row.Seconds), concat(Row.Count),
                scaled(Size, 1024, {"B", "KiB", "MiB", "GiB", "TiB"}),
                Row.Seconds > 0 ? scaled(Size / Row.Seconds / 1e6, 1000, {"MB/s", "GB/s", "TB/s"})
                                : "-"},
               Each->first);
    }
  }
  if (Unmeasured)
    std::fprintf(Out, "Not measured, because of a fault or a lost device: %zu\n", Unmeasured);
  if (LeftOut)
    std::fprintf(Out, "Left out of the trace, which holds %zu events: %zu\n", MostTraceEvents,
                 LeftOut);
}

void ProfileReport::writeEvents(std::FILE *Out) const {
  const char *Separator = "\n";
  const auto Write = [&](char Phase, std::string_view Name, unsigned Process, unsigned Thread,
                         const std::string &Rest) {
    std::fprintf(Out, R"(%s{"ph":"%c","name":%s,"pid":%u,"tid":%u,%s})",
                 std::exchange(Separator, ",\n"), Phase, jsonString(Name).c_str(), Process, Thread,
                 Rest.c_str());
  };
  const auto Named = [](const std::string &Name) {
    return R"("args":{"name":)" + jsonString(Name) + "}";
  };
  // Perfetto takes a thread's number to be unique among all processes.
  const auto ThreadOf = [](unsigned Device, unsigned Lane) { return Device << 23 | Lane; };

  Write('M', "process_name", HostNumber, HostNumber, Named("host"));
  for (const auto &[Id, Sums] : Devices) {
    Write('M', "process_name", Sums.Number, Sums.Number,
          Named(concat(Id, " (", Sums.Info->Name, ")")));
    for (unsigned Lane = 1; Lane <= Sums.Tracks.size(); ++Lane)
      Write('M', "thread_name", Sums.Number, ThreadOf(Sums.Number, Lane),
            Named(concat("stream ", Lane)));
  }
  for (const HostNote &Each : Notes)
    Write(Each.What, Each.Name, HostNumber, Each.Thread, R"("ts":)" + fixed(Each.Seconds * 1e6, 3));
  for (const Slice &Each : Slices)
    Write('X', nameOf(Each.Done), Each.Device, ThreadOf(Each.Device, Each.Track),
          concat(R"("cat":)", runsCode(Each.Done) ? R"("kernel")" : R"("transfer")", R"(,"ts":)",
                 fixed(Each.Start * 1e6, 3), R"(,"dur":)", fixed(Each.Length * 1e6, 3),
                 R"(,"args":{)", argumentsOf(Each.Done), "}"));
}

std::error_code ProfileReport::writeTrace(const std::string &File) const {
  std::FILE *Out = std::fopen(File.c_str(), "we");
  if (!Out)
    return {errno, std::generic_category()};
  std::fputs(R"({"metadata":{"cxo_trace_version":1},"displayTimeUnit":"ns","traceEvents":[)", Out);
  writeEvents(Out);
  std::fputs("\n]}\n", Out);
  const bool Failed = std::ferror(Out);
  return std::fclose(Out) != 0 || Failed ? std::error_code(errno, std::generic_category())
                                         : std::error_code();
}

} // namespace cxo::rt
