// A launch's arguments, kept for later.
#pragma once

#include "runtime/Memory.h"

#include <cxo/detail/lazy_work.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace cxo::rt::async {

/// Adds the buffer that each aligned word of an argument points into. That finds slices, pointers
/// and tensor maps at any depth, and a number that only looks like an address does no harm.
void findBlocksIn(const detail::argument &Argument,
                  std::vector<std::shared_ptr<const Block>> &Found);

/// As the launch's kernel declares them.
std::vector<detail::argument> argumentsOf(const Launch &Work);

class SavedArguments {
public:
  explicit SavedArguments(std::span<const detail::argument> Given);

  /// As `Launch::Arguments`.
  void **addresses() { return Addresses.data(); }

private:
  std::unique_ptr<std::byte[]> Storage;
  std::vector<void *> Addresses;
};

} // namespace cxo::rt::async
