#include "stream.hpp"

#include <cxo/copy.hpp>

#include <span>
#include <vector>

CUstream_st *shared_stream() {
  static const cxo::device device;
  static cxo::stream own(device);
  return device.is_gpu() ? own.native_handle() : nullptr;
}

void *upload(const void *values, std::size_t bytes) {
  cxo::stream &on = stream();
  static std::vector<cxo::buffer<char>> kept;
  const std::span source(static_cast<const char *>(values), bytes);
  return kept.emplace_back(cxo::buffer<char>::from_host(on, source)).data();
}

void download(void *values, const void *memory, std::size_t bytes) {
  cxo::copy(stream(), cxo::slice(static_cast<const char *>(memory), bytes),
            std::span(static_cast<char *>(values), bytes));
}
