// A lambda's tensor map is read in place too, be it a parameter or a capture.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --implicit-check-not=__local_depot
// RUN: %cxo inspect %s --arch sm_90 --device-opt 0 | FileCheck %s --check-prefix=PLAIN
#include <cxo/cxo.hpp>
#include <cxo/tma.hpp>

using map = cxo::tensor_map<const cxo::box<float, cxo::swizzle::none, 32>>;

// CHECK-COUNT-2: prefetch.tensormap
// PLAIN-COUNT-2: cvta.param
void start(cxo::stream &stream, const map &captured) {
  cxo::launch(stream, {}, [](map passed) { cxo::tma::prefetch(passed); }, captured);
  cxo::launch(stream, {}, [captured] { cxo::tma::prefetch(captured); });
}
