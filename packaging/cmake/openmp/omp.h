// An enabled target links with the OpenMP library of the project's compiler, so it needs that
// compiler's header: the types of locks differ from LLVM's. cxo_enable says where it is.
#pragma once

#ifdef CXO_OMP_H
// GCC's header gives this attribute an argument, which Clang does not take.
#pragma push_macro("__malloc__")
#define __malloc__(...) __malloc__
#include CXO_OMP_H
#pragma pop_macro("__malloc__")
#endif
