// What the profiler has measured, as tables and as a trace in Chrome's JSON format.
#pragma once

#include "runtime/Backend.h"

#include <cstdio>
#include <map>
#include <string_view>
#include <system_error>
#include <tuple>

namespace cxo::rt {

/// One piece of a stream's work.
struct Activity {
  enum Kind : std::uint8_t { Kernel, Replay, Upload, Download, Copy, Fill };

  Kind What;
  /// These four are a kernel's. The name points into its image, and images stay loaded.
  const char *Name = "";
  dim3 Grid = {}, Block = {};
  /// The share of a multiprocessor's warps that its blocks can fill. Negative if that has no
  /// meaning.
  double Occupancy = -1;
  /// What is transferred, or a block's shared memory.
  std::size_t Bytes = 0;
};

struct HostNote {
  /// As the trace spells them.
  enum Kind : char { Begin = 'B', End = 'E', Mark = 'i' };

  Kind What;
  std::string Name;
  int Thread;
  double Seconds;
};

class ProfileReport {
public:
  /// Times are in seconds. Each `Queue` of a device gets a track.
  void add(const Activity &Done, const Properties &Device, const void *Queue, double Start,
           double Length);
  void add(HostNote Note);

  void printSummary(std::FILE *Out) const;
  std::error_code writeTrace(const std::string &File) const;

  /// Pieces of work that faulted, came after a fault or never ended.
  std::size_t Unmeasured = 0;

private:
  struct Sum {
    std::size_t Count = 0, Bytes = 0;
    double Seconds = 0, Shortest = 0, Longest = 0;
    /// Weighted by time.
    double Occupancy = 0;
  };
  struct Track {
    unsigned Number;
    double End = 0;
  };
  struct DeviceSums {
    const Properties *Info = nullptr;
    unsigned Number = 0;
    std::map<std::string_view, Sum> Kernels, Transfers;
    std::map<const void *, Track> Tracks;
  };
  struct Slice {
    Activity Done;
    unsigned Device, Track;
    double Start, Length;
  };

  bool hasRoom();
  void writeEvents(std::FILE *Out) const;

  std::map<std::string_view, DeviceSums> Devices;
  std::vector<Slice> Slices;
  std::vector<HostNote> Notes;
  std::size_t LeftOut = 0;
};

} // namespace cxo::rt
