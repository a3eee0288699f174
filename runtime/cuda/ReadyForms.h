// The forms of a kernel that the compiler has put in the cubin, which need no assembling.
#pragma once

#include "runtime/cuda/Candidates.h"

namespace cxo::rt::cuda {

/// Loads those that it can. That waits for the GPU, as loading the kernel itself does.
std::vector<ReadyForm> loadReadyForms(CudaModule &Code, const abi::Kernel &Kernel,
                                      const EntryPoint &Usual);

/// Whether launches with that signature may use it in place of `Usual`.
bool serves(const ReadyForm &Form, const Launch &Work, const Signature &Fixed,
            const EntryPoint &Usual);

/// Whether a form that serves the signature has all of it as constants.
bool isComplete(const ReadyForm &Form, const Signature &Fixed);

} // namespace cxo::rt::cuda
