// The standard exception classes as values, which a kernel may make, copy and ask `what()`.
// Throwing one is the compiler's business: it ends the thread.

#include "runtime/device/support/Fault.h"

#include <cstring>
#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <typeinfo>

using cxo::device::fault;

extern "C" {
[[noreturn]] void __cxa_bad_cast() { fault("std::bad_cast"); }
[[noreturn]] void __cxa_bad_typeid() { fault("std::bad_typeid"); }
[[noreturn]] void __cxa_throw_bad_array_new_length() { fault("std::bad_array_new_length"); }
}

// No exception is ever in flight, so every `exception_ptr` that a kernel makes is null.
int std::uncaught_exceptions() noexcept { return 0; }
bool std::uncaught_exception() noexcept { return false; }
std::exception_ptr std::current_exception() noexcept { return {}; }
void std::exception_ptr::_M_addref() noexcept {}
void std::exception_ptr::_M_release() noexcept {}
void std::rethrow_exception(exception_ptr) { fault("std::rethrow_exception was called"); }
std::nested_exception::~nested_exception() noexcept = default;

#define CXO_PLAIN(Class, What)                                                                     \
  std::Class::~Class() noexcept = default;                                                         \
  const char *std::Class::what() const noexcept { return What; }
CXO_PLAIN(exception, "std::exception")
CXO_PLAIN(bad_exception, "std::bad_exception")
CXO_PLAIN(bad_alloc, "std::bad_alloc")
CXO_PLAIN(bad_array_new_length, "std::bad_array_new_length")
CXO_PLAIN(bad_cast, "std::bad_cast")
CXO_PLAIN(bad_typeid, "std::bad_typeid")
CXO_PLAIN(bad_function_call, "bad_function_call")
CXO_PLAIN(bad_weak_ptr, "bad_weak_ptr")

// A message owns a copy of its text, or is null when empty.
std::__cow_string::__cow_string() : _M_p(nullptr) {}
std::__cow_string::__cow_string(const char *Text, size_t Length) : _M_p(nullptr) {
  if (Length != 0)
    _M_p = static_cast<char *>(__builtin_memcpy(new char[Length + 1](), Text, Length));
}
std::__cow_string::__cow_string(const string &Text) : __cow_string(Text.data(), Text.size()) {}
std::__cow_string::__cow_string(const __cow_string &Other) noexcept
    : __cow_string(Other._M_p, Other._M_p ? std::strlen(Other._M_p) : 0) {}
std::__cow_string::__cow_string(__cow_string &&Other) noexcept : _M_p(Other._M_p) {
  Other._M_p = nullptr;
}
std::__cow_string::~__cow_string() { delete[] _M_p; }
std::__cow_string &std::__cow_string::operator=(__cow_string &&Other) noexcept {
  std::swap(_M_p, Other._M_p);
  return *this;
}
std::__cow_string &std::__cow_string::operator=(const __cow_string &Other) noexcept {
  *this = __cow_string(Other);
  return *this;
}

#define CXO_WITH_MESSAGE(Class)                                                                    \
  CXO_PLAIN(Class, _M_msg._M_p ? _M_msg._M_p : "")                                                 \
  std::Class::Class(const string &What) : _M_msg(What) {}                                          \
  std::Class::Class(const char *What) : _M_msg(What, std::strlen(What)) {}                         \
  std::Class::Class(const Class &) noexcept = default;                                             \
  std::Class::Class(Class &&) noexcept = default;                                                  \
  std::Class &std::Class::operator=(const Class &) noexcept = default;                             \
  std::Class &std::Class::operator=(Class &&) noexcept = default;
CXO_WITH_MESSAGE(logic_error)
CXO_WITH_MESSAGE(runtime_error)

#define CXO_DERIVED(Class, Base)                                                                   \
  std::Class::Class(const string &What) : Base(What) {}                                            \
  std::Class::Class(const char *What) : Base(What) {}                                              \
  std::Class::~Class() noexcept = default;
CXO_DERIVED(domain_error, logic_error)
CXO_DERIVED(invalid_argument, logic_error)
CXO_DERIVED(length_error, logic_error)
CXO_DERIVED(out_of_range, logic_error)
CXO_DERIVED(range_error, runtime_error)
CXO_DERIVED(overflow_error, runtime_error)
CXO_DERIVED(underflow_error, runtime_error)
