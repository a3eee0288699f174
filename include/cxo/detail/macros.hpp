// Compiler extensions that the headers use.
#pragma once

// Marks an overload that exists to explain a mistake: choosing it is an error at the caller's line.
#define CXO_REFUSED(why) __attribute__((unavailable(why)))

#ifdef __clang__
#define CXO_ASSUME(condition) __builtin_assume(condition)
#else
#define CXO_ASSUME(condition) static_cast<void>(0)
#endif
