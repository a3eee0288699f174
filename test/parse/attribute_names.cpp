// An attribute's first argument may be the bare name of a constant or of a template parameter.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
#include <cxo/cxo.hpp>

constexpr unsigned threads = 96, blocks = 4;

// CHECK-DAG: .maxntid 96
// CHECK-DAG: .reqnctapercluster 4, 1, 1
[[cxo::kernel, cxo::launch_bounds(threads), cxo::cluster_dims(blocks)]] void plain() {}

// CHECK-DAG: .maxntid 160
// CHECK-DAG: .minnctapersm 4
template <unsigned Threads> [[cxo::kernel, cxo::launch_bounds(Threads, blocks)]] void generic() {}

void start(cxo::stream &stream) { cxo::launch<generic<160>>(stream, {}); }
