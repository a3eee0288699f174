// What the headers ask of libcxo_rt. No standard library class crosses this line, so a program may
// be built with any flags that change their layout.
#pragma once

#include <cxo/detail/primitives.hpp>

#include <cstddef>

namespace cxo {

class device;
class event;
class stream;
struct dim3;
struct launch_config;

namespace detail {

struct device_state;
struct event_state;
struct stream_state;

// The back door through which cxo's own code reaches the private parts of public classes.
struct access;

inline constexpr std::size_t buffer_alignment = 256;

struct allocation {
  void *data = nullptr;           // null if it is empty
  device_state *device = nullptr; // null once moved from
};

allocation allocate(stream &s, std::size_t count, std::size_t element_size);
void deallocate(allocation memory) noexcept;
void fill_zero(stream &s, allocation memory, std::size_t bytes);
// These refuse counts that differ, and return once the host's memory is no longer needed.
void upload(stream &s, allocation to, std::size_t to_count, const void *from,
            std::size_t from_count, std::size_t element_size);
void download(stream &s, void *to, std::size_t to_count, allocation from, std::size_t from_count,
              std::size_t element_size);

// Takes over the closure, also if it throws.
using closure_function = void (*)(void *closure) noexcept;
void call_on_host(stream &s, closure_function run, void *closure, closure_function destroy);

[[noreturn]] void throw_misfit(site_kind kind, const char *text, std::size_t a, std::size_t b);

// A `device_global` or a `device_constant`, known by the address of the host's object.
struct variable {
  const void *host;
  std::size_t size, alignment;
  bool constant;
};

void read_variable(stream &s, const variable &from, void *to);
void write_variable(stream &s, const variable &to, const void *from);

struct launch_plan {
  const kernel_descriptor *kernel;
  const launch_config &config;
  // The device for which `prepare_launch` has passed this kernel and configuration, or null.
  const device_state *prepared_for = nullptr;
};

// Makes the checks that need no arguments and loads the kernel. Fills in `config.cluster`.
const device_state *prepare_launch(device on, const kernel_descriptor *kernel,
                                   launch_config &config);

// `arguments` holds the address of each of the `count` arguments, and then has room for
// `hidden_arguments` more. `owners` has an entry for each: the allocation of the buffer that the
// argument was made from, or null.
inline constexpr std::size_t hidden_arguments = 2;
void launch_kernel(stream &s, const launch_plan &plan, void **arguments,
                   const allocation *const *owners, std::size_t count);

unsigned resident_blocks(device on, const kernel_descriptor *kernel, dim3 block,
                         std::size_t shared_bytes);
unsigned best_block_size(device on, const kernel_descriptor *kernel, std::size_t shared_bytes);

} // namespace detail
} // namespace cxo
