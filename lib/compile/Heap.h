// A compilation fills tens of megabytes once and then ends, so page faults are a large part of a
// short one.
#pragma once

namespace cxo {

/// Makes the calling thread's heap grow in large steps, on huge pages where the kernel offers them.
void prepareHeap();

} // namespace cxo
