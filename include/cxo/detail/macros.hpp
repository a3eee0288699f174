// Compiler extensions that the headers use.
#pragma once

// Marks an overload that exists to explain a mistake: choosing it is an error at the caller's line.
#define CXO_REFUSED(why) __attribute__((unavailable(why)))

// CXO_LIFETIME_BOUND follows a member function whose result points into the object. Clang then
// warns where the result outlives a temporary or a local variable.
#ifdef __clang__
#define CXO_ASSUME(condition) __builtin_assume(condition)
#define CXO_LIFETIME_BOUND [[clang::lifetimebound]]
#else
#define CXO_ASSUME(condition) static_cast<void>(0)
#define CXO_LIFETIME_BOUND
#endif
