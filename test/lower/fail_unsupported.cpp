// What `llc` would abort on is an error at the user's line, unless it is never reached.
// RUN: %cxx -c %s -o %t -Xclang -verify -Xclang -verify-ignore-unexpected=note
[[gnu::target_clones("avx2", "default")]] int cloned(int x) { return x; }

[[gnu::target("cx16")]] void wide_atomic(__int128 *wide) {
  __sync_fetch_and_add(wide, 1); // expected-error {{an atomic operation on more than 8 bytes}}
}

[[cxo::kernel]] void types(__float128 *quad, long double *precise, _BitInt(256) * huge,
                           __int128 *wide, double *out) {
  quad[0] = quad[1];
  quad[2] *= 2;     // expected-error {{arithmetic on '__float128'}}
  *precise = *huge; // expected-error {{this operation on 'long double'}}
  *out = huge[1];   // expected-error {{an integer of more than 128 bits}}
  wide_atomic(wide);
  if (sizeof(int) == 2)
    quad[3] *= 2;
}

[[cxo::kernel]] void machine(int *out, void **address, int __seg_gs *segment) {
  address[0] = __builtin_return_address(0); // expected-error {{the builtin 'llvm.returnaddress'}}
  address[1] = __builtin_stack_address();   // expected-error {{the builtin 'llvm.stackaddress}}
  out[0] = *segment;                        // expected-error {{an access to an x86 segment}}
  out[1] = cloned(1);                       // expected-error {{chooses its code by the host's}}
  out[2] = __builtin_ia32_rdtsc();          // expected-error {{the x86 intrinsic 'rdtsc'}}
  asm("bswap %0" : "+r"(out[3]));           // expected-error {{x86 assembly ('bswap')}}
  asm goto("jmp %l0" :: ::done);            // expected-error {{'asm goto' cannot run}}
  out[4] = __builtin_cpu_supports("avx2");  // expected-error {{cannot ask about the host}}
done:;
}
