// What libstdc++'s headers declare `extern template`: all of `std::string` before C++20, and a few
// members since.

#include <string>

template class std::allocator<char>;
template class std::allocator<wchar_t>;
template class std::basic_string<char>;
template class std::basic_string<wchar_t>;
