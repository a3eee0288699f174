// RUN: %cxx -fsyntax-only %s -Xclang -verify

// expected-error@+1 {{product is at most 1024, and a depth of at most 64}}
[[cxo::kernel, cxo::block_dims(64, 32)]] void large() {}
// expected-error@+1 {{[[cxo::block_dims]] takes positive sizes}}
[[cxo::kernel, cxo::block_dims(0)]] void none() {}
// expected-error@+1 {{a depth of at most 64}}
[[cxo::kernel, cxo::block_dims(1, 1, 65)]] void deep() {}
// expected-error@+1 {{product is at most 128}}
[[cxo::kernel, cxo::launch_bounds(128), cxo::block_dims(256)]] void beyond_bounds() {}

// expected-error@+1 {{[[cxo::may_alias]] applies only to kernels and their parameters}}
[[cxo::may_alias]] int variable;
