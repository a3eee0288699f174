// What the C++ ABI and libstdc++ do for objects: new, dynamic_cast, type_info, statics, shared
// ownership, and errors as values.
//
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t

#include "Inputs/agree.hpp"

#include <any>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>
#include <typeindex>

struct top {
  virtual ~top() = default;
};
struct side {
  virtual ~side() = default;
};
struct left : virtual top {};
struct right : virtual top {};
struct diamond : side, left, right {};
struct first : top {};
struct second : top {};
// Has two `top`s.
struct twice : first, second, side {};
struct secretive : side, private first {
  top *inner() { return this; }
};
struct half_open : private left, right, side {};
// Has two `left`s, which share a `top`.
struct left_a : left {};
struct left_b : left {};
struct forked : left_a, left_b, side {};

template <class... Targets> [[gnu::noinline]] void cast_to(auto &t, auto *object) {
  const auto offset = [&](const void *p) {
    return p ? static_cast<const char *>(p) - static_cast<char *>(dynamic_cast<void *>(object))
             : -1;
  };
  (SAME(offset(dynamic_cast<Targets *>(object))), ...);
  SAME(typeid(*object).name());
}

void casts(auto &t) {
  diamond d;
  twice w;
  secretive s;
  half_open h;
  forked f;
  top *const tops[] = {&d, static_cast<first *>(&w), static_cast<second *>(&w), s.inner(), &h, &f};
  side *const sides[] = {&d, &w, &s, &h, &f};
  for (top *object : tops)
    cast_to<side, left, right, diamond, first, second, twice, secretive, half_open, left_b, forked>(
        t, object);
  for (side *object : sides)
    cast_to<top, left, right, diamond, first, twice, secretive, half_open, left_a, forked>(t,
                                                                                           object);
}

struct alignas(128) aligned {
  int value = 5;
};

enum class colour : char { red };

void types(auto &t) {
  const std::any values[] = {1,           2.5,     "text",         std::string(30, 'x'),
                             colour::red, nullptr, &aligned::value};
  const std::any &value = values[t.between(0, 6)];
  SAME(value.type().name());
  SAME(std::type_index(value.type()).hash_code());
  SAME(value.type() == typeid(const char *));
  SAME(std::any_cast<double>(&value) != nullptr);
  SAME(typeid(int[3]).before(typeid(void(char8_t))));
}

void allocation(auto &t) {
  const auto note_and_delete = [&](aligned *object, bool array) {
    aligned *volatile p = object;
    SAME(reinterpret_cast<std::uintptr_t>(p) % alignof(aligned) + p->value);
    array ? delete[] p : delete p;
  };
  note_and_delete(new aligned, false);
  note_and_delete(new (std::nothrow) aligned, false);
  note_and_delete(new aligned[t.between(1, 3)], true);
  note_and_delete(new (std::nothrow) aligned[t.between(1, 3)], true);
  char *volatile too_much = new (std::nothrow) char[std::size_t(t.between(1, 9)) << 50];
  SAME(too_much == nullptr);
  delete[] too_much;

  std::shared_ptr<top> owner = std::make_shared<diamond>();
  const std::weak_ptr<top> watcher = owner;
  SAME(std::dynamic_pointer_cast<right>(owner).use_count());
  owner.reset();
  SAME(watcher.lock() == nullptr);

  const std::function<int(int, int)> swapped =
      std::bind(std::minus(), std::placeholders::_2, std::placeholders::_1);
  SAME(swapped(t.between(0, 9), 4));
}

void errors(auto &t) {
  const std::out_of_range error("index " + std::to_string(t.between(0, 99)));
  std::logic_error copy("");
  SAME(copy.what());
  copy = error;
  SAME(static_cast<const std::exception &>(copy).what());
  SAME(std::bad_alloc().what());
  SAME(std::uncaught_exceptions());
  const std::exception_ptr none = std::current_exception();
  if (none)
    std::rethrow_exception(none);

  const std::error_code code(t.between(0, 140), std::system_category());
  SAME(code.message());
  SAME(code.default_error_condition().category().name());
  SAME(code == std::errc::invalid_argument);
}

// Every thread races to initialise it, and none may see it half made.
const std::vector<int> &squares() {
  static const std::vector<int> table = [] {
    std::vector<int> made;
    made.reserve(1000);
    for (int i = 0; i < 1000; ++i)
      made.push_back(i * i);
    return made;
  }();
  return table;
}

int main() {
  return agree::run(1024, [](auto &t) {
    const int i = t.between(0, 999);
    if constexpr (std::remove_reference_t<decltype(t)>::on_host)
      t.note("squares", i * i);
    else
      t.note("squares", squares()[i]);
    casts(t);
    types(t);
    allocation(t);
    errors(t);
  });
}
