// Every refusal comes in one run, with no -g, and with each call from the kernel down.
// RUN: touch %t.o && not %cxx -fno-caret-diagnostics -c %s -o %t.o 2>%t.said
// RUN: FileCheck %s --check-prefix=CHAIN < %t.said
// RUN: test ! -e %t.o
// RUN: %cxx -c %s -o %t.o -Xclang -verify -Xclang -verify-ignore-unexpected=note
#include <cxo/stream.hpp>
#include <cxo/target.hpp>

#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <pthread.h>

// CHAIN: fail_refusals.cpp:[[#LINE:@LINE+6]]:{{.*}} error: a kernel cannot call 'fopen'
// CHAIN-NEXT: .cpp:[[#LINE+3]]:{{.*}} note: kernel 'logs' calls 'report<int>'
// CHAIN-NEXT: .cpp:[[#LINE+1]]:{{.*}} note: 'report<int>' calls 'open_log'
// CHAIN-NEXT: note: move the data through a cxo::buffer on the host

// expected-error@+1 {{a device has no access to files}}
bool open_log() { return std::fopen("log", "w") != nullptr; }
template <class T> T report(T value) { return open_log() ? value : 0; }

[[cxo::kernel]] void logs(int *out) { *out = report(1); }

[[cxo::kernel]] void services(long *out, cxo::stream *stream) {
  std::cout << "row " << *out << '\n'; // expected-error {{no access to iostreams}}
  std::setlocale(LC_ALL, "");          // expected-error {{no access to locales}}
  pthread_join(out[0], nullptr);       // expected-error {{no access to host threads}}
  out[1] = std::time(nullptr);         // expected-error {{no access to the host's clock}}
  out[2] = std::rand();                // expected-error {{no access to the host's random state}}
  out[3] = !std::getenv("HOME");       // expected-error {{'getenv', which only the host's library}}
  stream->sync();                      // expected-error {{belong to host code}}
}

void trace(bool verbose) {
  if (verbose || !cxo::target::is_device())
    std::cout << "on the host\n";
}
[[cxo::kernel]] void accepted() { trace(false); }
