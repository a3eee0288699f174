// `std::hash` and the growth of hash tables. Both decide the order in which an unordered container
// is walked, so both must give exactly the host's numbers.

#include "HostTables.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <unordered_map>

using std::size_t;
using Policy = std::__detail::_Prime_rehash_policy;

namespace {

size_t loadLittleEndian(const unsigned char *Bytes, size_t Count) {
  size_t Word = 0;
  for (size_t I = 0; I < Count; ++I)
    Word |= size_t(Bytes[I]) << (8 * I);
  return Word;
}

size_t capacity(size_t Buckets, float LoadFactor) {
  return size_t(double(Buckets) * double(LoadFactor));
}

} // namespace

/// MurmurHash64A.
size_t std::_Hash_bytes(const void *Data, size_t Length, size_t Seed) {
  constexpr size_t Multiplier = 0xc6a4a7935bd1e995;
  const auto Fold = [](size_t X) { return X ^ X >> 47; };
  const auto *Bytes = static_cast<const unsigned char *>(Data);
  size_t Hash = Seed ^ Length * Multiplier;
  for (; Length >= 8; Bytes += 8, Length -= 8)
    Hash = (Hash ^ Fold(loadLittleEndian(Bytes, 8) * Multiplier) * Multiplier) * Multiplier;
  if (Length != 0)
    Hash = (Hash ^ loadLittleEndian(Bytes, Length)) * Multiplier;
  return Fold(Fold(Hash) * Multiplier);
}

/// FNV-1a, over signed bytes.
size_t std::_Fnv_hash_bytes(const void *Data, size_t Length, size_t Hash) {
  for (size_t I = 0; I < Length; ++I)
    Hash = (Hash ^ size_t(static_cast<const signed char *>(Data)[I])) * 0x100000001b3;
  return Hash;
}

size_t std::hash<long double>::operator()(long double Value) const noexcept {
  if (Value == 0)
    return 0;
  int Exponent = 0;
  Value = std::frexp(Value, &Exponent);
  const long double Scaled = (Value < 0 ? -(Value + 0.5L) : Value) * 0x1p64L;
  const auto Whole = size_t(Scaled);
  return Whole + size_t((Scaled - static_cast<long double>(Whole)) * 0x1p64L) +
         SIZE_MAX / __LDBL_MAX_EXP__ * size_t(Exponent);
}

size_t Policy::_M_next_bkt(size_t AtLeast) const {
  // An empty table has one bucket, and grows at the first insertion.
  if (AtLeast == 0)
    return 1;
  const auto &Counts = cxo::device::host::BucketCounts;
  const size_t *Last = std::end(Counts) - 1;
  const size_t *Found = std::lower_bound(std::begin(Counts), Last, AtLeast);
  _M_next_resize = Found == Last ? SIZE_MAX : capacity(*Found, _M_max_load_factor);
  return *Found;
}

std::pair<bool, size_t> Policy::_M_need_rehash(size_t Buckets, size_t Held, size_t Added) const {
  if (Held + Added <= _M_next_resize)
    return {false, 0};
  constexpr size_t FirstCapacity = 11;
  const size_t Elements = std::max(Held + Added, _M_next_resize == 0 ? FirstCapacity : 0);
  const double Needed = double(Elements) / double(_M_max_load_factor);
  if (Needed >= double(Buckets))
    return {true, _M_next_bkt(std::max(size_t(Needed) + 1, Buckets * _S_growth_factor))};
  _M_next_resize = capacity(Buckets, _M_max_load_factor);
  return {false, 0};
}
