// A kernel may only read its copy of a host variable. Each of these hides its use from the parse.
// RUN: %cxx -c %s -o %t -Xclang -verify -Xclang -verify-ignore-unexpected=note
int read_only, written, kept;
volatile int polled;

struct holder {
  int *address;
};

[[cxo::kernel]] void reads(int *out) { *out = read_only; }

[[cxo::kernel]] void writes() {
  const holder indirect = {&written};
  *indirect.address = 1; // expected-error {{cannot write to the host variable 'written'}}
}

[[cxo::kernel]] void waits() {
  while (!polled) { // expected-error {{cannot watch for changes to the host variable 'polled'}}
  }
}

[[cxo::kernel]] void keeps(int **slots, int which) {
  slots[0] = &kept; // expected-error {{may write, through the address kept here, to the host}}
  *slots[which] = 1;
}
