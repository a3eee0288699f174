// What can be read from other compilers' code without the driver.
#pragma once

#include <cxo/cuda_module.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace cxo::rt::cuda {

/// Makes a file's contents fit for the driver, which takes no size, or throws if they are no whole
/// cubin, fatbin or PTX. Returns whether they are PTX.
bool prepareImage(std::string &Image, std::string_view Name);

struct ForeignSignature {
  /// "blas::scale<float>", or the symbol if that is not mangled.
  std::string Name;
  /// Empty if nothing is known. `other` stands for any.
  std::vector<detail::argument_class> Classes;
  /// Whether `integer` also stands for a pointer.
  bool FromPtx = false;
};

/// From the symbol if it is mangled, and otherwise from the PTX, which may be empty.
ForeignSignature signatureOf(const char *Symbol, std::string_view Ptx);

} // namespace cxo::rt::cuda
