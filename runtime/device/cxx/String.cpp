// What libstdc++'s headers declare `extern template`: all of `std::string` before C++20, and a few
// members since.

#include <algorithm>
#include <string>

template class std::allocator<char>;
template class std::allocator<wchar_t>;
template class std::basic_string<char>;
template class std::basic_string<wchar_t>;

// A packaged cxo may meet newer headers than it was built with, and from release 13 they leave this
// member to the library.
#if _GLIBCXX_RELEASE < 13
namespace {

/// Replaces `Old` characters at `At`, which `Tail` more follow, with `New` from the same string.
template <class Char>
void replaceFromSelf(Char *At, std::size_t Old, const Char *From, std::size_t New,
                     std::size_t Tail) {
  using Traits = std::char_traits<Char>;
  if (New <= Old) {
    Traits::move(At, From, New);
    Traits::move(At + New, At + Old, Tail);
    return;
  }
  Traits::move(At + New, At + Old, Tail);
  const std::size_t Unmoved = From < At + Old ? std::min<std::size_t>(At + Old - From, New) : 0;
  Traits::move(At, From, Unmoved);
  Traits::move(At + Unmoved, From + Unmoved + (New - Old), New - Unmoved);
}

} // namespace

#define CXO_REPLACE_COLD(Char, Code)                                                               \
  void replaceCold(void *, Char *, std::size_t, const Char *, std::size_t,                         \
                   std::size_t) asm("_ZNSt7__cxx1112basic_stringI" Code "St11char_traitsI" Code    \
                                    "ESaI" Code "EE15_M_replace_coldEP" Code "mPK" Code "mm");     \
  void replaceCold(void *, Char *At, std::size_t Old, const Char *From, std::size_t New,           \
                   std::size_t Tail) {                                                             \
    replaceFromSelf(At, Old, From, New, Tail);                                                     \
  }
CXO_REPLACE_COLD(char, "c")
CXO_REPLACE_COLD(wchar_t, "w")
#endif
