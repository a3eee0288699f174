// The few things that <functional>, <memory> and <valarray> leave out of line.

#include <functional>
#include <memory>
#include <valarray>

namespace std::placeholders {

#define CXO_PLACEHOLDER(N) const _Placeholder<N> _##N{};
#define CXO_FOUR(A, B, C, D)                                                                       \
  CXO_PLACEHOLDER(A) CXO_PLACEHOLDER(B) CXO_PLACEHOLDER(C) CXO_PLACEHOLDER(D)
// Later releases define them in the header.
#if _GLIBCXX_RELEASE < 13
CXO_FOUR(1, 2, 3, 4)
CXO_FOUR(5, 6, 7, 8)
CXO_FOUR(9, 10, 11, 12)
CXO_FOUR(13, 14, 15, 16)
CXO_FOUR(17, 18, 19, 20)
CXO_FOUR(21, 22, 23, 24)
CXO_FOUR(25, 26, 27, 28)
CXO_PLACEHOLDER(29)
#endif

} // namespace std::placeholders

bool std::_Sp_make_shared_tag::_S_eq(const type_info &Type) noexcept {
  return Type == typeid(_Sp_make_shared_tag);
}

std::gslice::_Indexer::_Indexer(size_t Start, const valarray<size_t> &Sizes,
                                const valarray<size_t> &Strides)
    : _M_count(1), _M_start(Start), _M_size(Sizes), _M_stride(Strides) {
  size_t Count = Sizes.size() != 0;
  for (const size_t Size : Sizes)
    Count *= Size;
  _M_index.resize(Count, Start);
  for (size_t I = 0; I < Count; ++I)
    for (size_t Rest = I, Axis = Sizes.size(); Axis-- > 0; Rest /= Sizes[Axis])
      _M_index[I] += Rest % Sizes[Axis] * Strides[Axis];
}
