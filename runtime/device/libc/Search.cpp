// `qsort` and `bsearch`. The host's sort is stable, and programs come to rely on that, so this one
// is too: a merge sort that merges by rotation, with no heap and no recursion.

#include "runtime/device/libc/Libc.h"

namespace cxo::device {
namespace {

template <class Compare> class Sorter {
public:
  Sorter(void *Array, Size Each, Compare Order)
      : Array(static_cast<char *>(Array)), Each(Each), Order(Order) {}

  void sort(Size Count) {
    for (Size Run = 1; Run < Count; Run *= 2)
      for (Size First = 0; First + Run < Count; First += 2 * Run)
        merge({First, First + Run, smaller(First + 2 * Run, Count)});
  }

private:
  struct Runs {
    Size First, Middle, Last;
  };

  bool outOfOrder(Size Earlier, Size Later) {
    return Order(Array + Earlier * Each, Array + Later * Each) > 0;
  }

  void swap(Size A, Size B, Size Count) {
    for (Size I = 0; I < Count * Each; ++I) {
      const char Byte = Array[A * Each + I];
      Array[A * Each + I] = Array[B * Each + I];
      Array[B * Each + I] = Byte;
    }
  }

  void rotate(Size First, Size Middle, Size Last) {
    while (First != Middle && Middle != Last) {
      const Size Count = smaller(Middle - First, Last - Middle);
      swap(Middle - Count, Middle, Count);
      if (Count == Middle - First) {
        First = Middle;
        Middle += Count;
      } else {
        Last = Middle;
        Middle -= Count;
      }
    }
  }

  /// One rotation brings the lesser half of the elements to the front, which leaves two merges of
  /// half the size.
  void merge(Runs R) {
    Runs Pending[40];
    int Depth = 0;
    for (;;) {
      if (R.First == R.Middle || R.Middle == R.Last || !outOfOrder(R.Middle - 1, R.Middle)) {
        if (Depth == 0)
          return;
        R = Pending[--Depth];
        continue;
      }
      const Size Half = R.First + (R.Last - R.First) / 2;
      const Size Mirror = Half + R.Middle;
      Size Cut = Mirror > R.Last ? larger(R.First, Mirror - R.Last) : R.First;
      for (Size Limit = smaller(Half, R.Middle); Cut < Limit;) {
        const Size Probe = Cut + (Limit - Cut) / 2;
        if (outOfOrder(Probe, Mirror - Probe - 1))
          Limit = Probe;
        else
          Cut = Probe + 1;
      }
      rotate(Cut, R.Middle, Mirror - Cut);
      Pending[Depth++] = {Half, Mirror - Cut, R.Last};
      R = {R.First, Cut, Half};
    }
  }

  char *Array;
  Size Each;
  Compare Order;
};

} // namespace

extern "C" {

void qsort(void *Array, Size Count, Size Each, int (*Order)(const void *, const void *)) noexcept {
  Sorter(Array, Each, Order).sort(Count);
}

void qsort_r(void *Array, Size Count, Size Each, int (*Order)(const void *, const void *, void *),
             void *Context) noexcept {
  Sorter(Array, Each, [=](const void *A, const void *B) {
    return Order(A, B, Context);
  }).sort(Count);
}

const void *bsearch(const void *Key, const void *Array, Size Count, Size Each,
                    int (*Order)(const void *, const void *)) noexcept {
  for (Size First = 0; First < Count;) {
    const Size Probe = First + (Count - First) / 2;
    const void *Element = static_cast<const char *>(Array) + Probe * Each;
    const int Side = Order(Key, Element);
    if (Side == 0)
      return Element;
    if (Side < 0)
      Count = Probe;
    else
      First = Probe + 1;
  }
  return nullptr;
}
}

} // namespace cxo::device
