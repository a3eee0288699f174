// What is guessed of a kernel's launches, and which forms the cubin gets for that.
// RUN: %cxo pipeline %s --arch sm_90 > %t
// RUN: FileCheck %s --check-prefix=FORMS < %t
// RUN: sed 's/\\22//g' %t | FileCheck %s
// RUN: %cxo pipeline %s --arch sm_90 --device-opt 0 | not grep -F '$form'
// RUN: %cxo inspect %s --arch sm_90 | not grep -F '$form'
#include <cxo/cxo.hpp>

struct shape {
  float scale;
  short rounds;
};

template <int> [[cxo::kernel]] void sum(int terms, shape s, cxo::slice<float> out) {
  const unsigned i = cxo::thread::index_1d();
  float total = 0;
  for (int k = 0; k < terms * s.rounds; ++k)
    total = total * s.scale + float(i);
  out[i] = total;
}

[[cxo::kernel]] void loopless(int value, cxo::slice<int> out) { out[0] = value; }

void helper(cxo::stream &s, int terms, shape given, cxo::slice<float> out) {
  cxo::launch<sum<3>>(s, {{3}, {32}}, 2 * terms + 1, given, out);
}

void launches(cxo::stream &s, int unknown, shape given, cxo::slice<float> out,
              cxo::slice<int> one) {
  // CHECK-DAG: [{arguments:[{offset:0,param:0,size:4,value:7},{offset:4,param:1,size:2,value:65534}],block:[32,1,1],grid:[1,1,1]}]
  // FORMS-DAG: sumILi1E{{.*}}$form1
  const int seven = 7;
  [&] { cxo::launch<sum<1>>(s, {{1}, {32}}, seven, shape{0.5f, -2}, out); }();

  // A variable that nothing changes counts, and so does a shape with one unknown part.
  // CHECK-DAG: [{arguments:[{offset:0,param:0,size:4,value:8}],block:[256,1,1],grid:[0,0,0]}]
  int eight = 8;
  const auto config = cxo::launch_config::for_elements(out.size());
  cxo::launch<sum<2>>(s, config, eight, given, out);

  // CHECK-DAG: [{arguments:[{offset:0,param:0,size:4,value:9}],block:[32,1,1],grid:[3,1,1]}]
  helper(s, 4, given, out);

  // CHECK-DAG: [{arguments:[],block:[32,1,1],grid:[4,1,1]}]
  int changed = 1;
  if (unknown)
    changed = unknown;
  cxo::launch<sum<4>>(s, {{4}, {32}}, changed, given, out);

  // Of many launches, what they have in common.
  // CHECK-DAG: [{arguments:[{offset:0,param:0,size:4,value:5}],block:[64,1,1],grid:[0,0,0]}]
  cxo::launch<sum<5>>(s, {{5}, {64}}, 5, shape{1, 1}, out);
  cxo::launch<sum<5>>(s, {{6}, {64}}, 5, shape{1, 2}, out);
  cxo::launch<sum<5>>(s, {{7}, {64}}, 5, shape{1, 3}, out);

  // CHECK-DAG: [{arguments:[{offset:0,param:1,size:4,value:11}],block:[32,1,1],grid:[8,1,1]}]
  cxo::launch(s, {{8}, {32}}, [](int divisor, cxo::slice<int> all) { all[0] /= divisor; }, 11, one);

  // RUN: not grep -F 'value\22:12345' %t
  // RUN: not grep -E '(sumILi4E|loopless).*[$]form' %t
  cxo::launch<loopless>(s, {{1}, {1}}, 12345, one);
}
