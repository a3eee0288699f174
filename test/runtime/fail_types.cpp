// Each mistake is one error, at the line that makes it.
// RUN: clang++ -std=c++20 -I%src/include -fsyntax-only -ferror-limit=0 -Wno-attributes \
// RUN:   -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
#include <cxo/cxo.hpp>
#include <cxo/half.hpp>
#include <cxo/host_buffer.hpp>

#include <vector>

[[cxo::kernel]] void copy(cxo::slice<const int> in, cxo::disjoint_slice<int> out);
[[cxo::kernel]] void fill(cxo::disjoint_slice<int, cxo::planar<>> out);

void launches(cxo::stream &s, const cxo::buffer<int> &in, cxo::buffer<int> &out,
              cxo::buffer<float> &floats, std::vector<int> host, cxo::prepared_launch<copy> again) {
  // expected-error@+1 {{the number of arguments}}
  cxo::launch<copy>(s, {}, in);
  // expected-error@+1 {{an argument does not convert}}
  cxo::launch<copy>(s, {}, floats, out);
  // expected-error@+1 {{an argument does not convert}}
  cxo::launch<copy>(s, {}, host, out);
  // expected-error@+1 {{an argument does not convert}}
  cxo::launch<fill>(s, {}, out);
  // expected-error@+1 {{an argument does not convert}}
  cxo::launch<fill>(s, {}, cxo::matrix_view(in, 1, 1));
  // expected-error@+1 {{a const buffer is passed where the kernel may write}}
  cxo::launch<copy>(s, {}, in, in);
  // expected-error@+1 {{a const buffer is passed}}
  cxo::launch(s, again, in, in);
  const int table[2] = {};
  // expected-error@+1 {{an array or a string literal would reach the kernel as a pointer}}
  cxo::launch(s, {}, [](auto) {}, table);
  // expected-error@+1 {{an array or a string literal}}
  cxo::launch(s, {}, [](const char *) {}, "text");
  // expected-error@+1 {{name a function as cxo::launch<kernel>}}
  cxo::launch(s, {}, copy, in, out);
  // expected-error@+1 {{the template argument must be a function}}
  cxo::launch<1>(s, {});
  // expected-error@+1 {{a kernel must return void}}
  cxo::launch(s, {}, [] { return 1; });
  // expected-error@+1 {{cannot write to its arguments through a reference}}
  cxo::launch(s, {}, [](int &) {}, 1);
  // expected-error@+1 {{must be trivially copyable}}
  cxo::launch(s, {}, [host] {});
}

void indices(cxo::disjoint_slice<int> line, cxo::disjoint_slice<int, cxo::linear_tiles<4>> tiles,
             cxo::disjoint_slice<int, cxo::planar<8>> plane) {
  const auto i = cxo::thread::index_1d();
  // expected-error@+1 {{takes the thread's own index, from cxo::thread::index_1d()}}
  line.get(0);
  // expected-error@+1 {{takes the thread's own index, from cxo::thread::index_1d()}}
  line[i + 1] = 0;
  // expected-error@+1 {{takes the thread's own index, from cxo::thread::index_1d()}}
  tiles.tile(cxo::thread::index_2d());
  // expected-error@+1 {{takes the thread's own index, from cxo::thread::index_2d()}}
  plane[i] = 0;
  // expected-error@+1 {{takes the thread's own index, from cxo::thread::index_2d()}}
  plane(0, 0) = 0;
  // expected-error@+1 {{takes the thread's own index, from cxo::thread::index_1d()}}
  line.unchecked(0) = 0;
  // expected-error@+1 {{takes the thread's own index, from cxo::thread::index_2d()}}
  plane.unchecked(i) = 0;
  // expected-error@+1 {{write tile(index)[i]}}
  tiles[i] = 0;
  // expected-error@+1 {{write tile(index)(row, column)}}
  cxo::disjoint_slice<int, cxo::planar_tiles<2, 2>>()[cxo::thread::index_2d()] = 0;
  // expected-error@+1 {{write m(row, column)}}
  cxo::matrix_view<int>()[0][1] = 0;
  // expected-error@+1 {{no viable conversion}}
  const cxo::disjoint_slice<int> regrouped = tiles;
  // expected-error@+1 {{private constructor}}
  const cxo::strided_index forged(std::size_t{1});
}

cxo::slice<const int> careless(cxo::stream &s) {
  using ints = cxo::buffer<int>;
  // expected-warning@+1 {{will be destroyed at the end of the full-expression}}
  const cxo::slice<int> whole = ints::zeroed(s, 2);
  // expected-warning@+1 {{will be destroyed at the end of the full-expression}}
  const auto part = ints::zeroed(s, 2).subslice(0, 1);
  // expected-warning@+1 {{nodiscard}}
  cxo::launch_config().for_elements(2);
  const auto local = ints::zeroed(s, 2);
  // expected-error@+1 {{no matching function}}
  (void)cxo::pinned_buffer<int>::from_host({}, local.subslice(0, 1));
  // expected-warning@+1 {{associated with local variable 'local' returned}}
  return local;
}

// cxo::detail has functions of these names too, which must not be found.
template <class T> int join(const T &, const char *const &);
template <class T> int out(T &);
template <class T> int owner_of(const T &);
int own_functions(cxo::buffer<int> &buffer, cxo::disjoint_slice<int, cxo::planar<>> plane,
                  cxo::device_global<int> &variable, cxo::half number) {
  return join(buffer, ", ") + out(plane) + out(number) + owner_of(variable);
}

static_assert(!std::is_trivially_copyable_v<cxo::thread_index<cxo::linear>> &&
              !std::is_trivially_copyable_v<cxo::strided_index> &&
              !std::is_default_constructible_v<cxo::thread_index<cxo::linear>>);
