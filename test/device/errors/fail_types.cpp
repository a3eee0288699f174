// What the types refuse.
// RUN: not %cxx -ferror-limit=0 -c %s -o %t 2>&1 | FileCheck %s
#include <cxo/cxo.hpp>
#include <cxo/fp.hpp>
#include <cxo/mma.hpp>
#include <cxo/ptx.hpp>
#include <cxo/tma.hpp>
#include <cxo/wgmma.hpp>

#include <string>

using namespace cxo;

void mbarriers() {
  static mbarrier_storage<> storage;
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} error: no member named 'arrive'
  storage.arrive();
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} error: {{.*}}would outlive its mbarrier_array
  mbarrier_array(storage, 1)[0].arrive();
  const mbarrier_array barriers(storage, 1);
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} error: call to deleted constructor
  const auto copy = barriers;
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} error: calling a private constructor
  barriers[0].wait(mbarrier_token(0));
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} error: no matching member function for call to 'arrive_at'
  barriers[0].arrive_at(1);
}

void values(const std::string &text, const int &constant, double d, char c) {
  // CHECK-DAG: error: {{.*}}a shuffled value must be trivially copyable
  warp::shuffle(text, 0);
  // CHECK-DAG: error: {{.*}}shared memory runs no constructors
  dynamic_shared<std::string>();
  // CHECK-DAG: fail_types.cpp:[[@LINE+1]]:{{.*}} error: {{.*}}'fetch_add'
  atomic_ref(constant).fetch_add(1);
  // CHECK-DAG: error: {{.*}}this operation does not take this mode for this type
  fp::add<fp::flush>(d, d);
  // CHECK-DAG: error: {{.*}}a PTX operand must be a bool or have 2, 4, 8 or 16 bytes
  ptx::execute<"%0">(c);
  // CHECK-DAG: ptx_text_names_an_operand_that_was_not_passed
  ptx::execute<"%1">(d);
  // CHECK-DAG: write_architectures_like_sm_80_or_sm_90a
  target::supports<"hopper">();
}

using tile = box<float, swizzle::bytes_32, 8, 8>;

void tensors(mma::accumulator<half> c, const tensor_map<const tile> &map, const tile &source) {
  // CHECK-DAG: error: {{.*}}no tensor core instruction multiplies these types
  mma::multiply_add(c, mma::a_fragment<bfloat16, 16, 16>(), mma::b_fragment<bfloat16, 16>());
  // CHECK-DAG: error: {{.*}}only loads
  tma::store(map, {0, 0}, source);
  // CHECK-DAG: error: {{.*}}a row of a swizzled box must have as many bytes as the swizzle
  box<float, swizzle::bytes_64, 8, 8> wrong;
  // CHECK-DAG: error: {{.*}}pass the accumulators
  wgmma::wait();
}
