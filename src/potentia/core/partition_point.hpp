// A binary search for kernels.
#pragma once

#include <potentia/core/launch.hpp>

namespace potentia::detail {

/// The first index in [begin, end) at which `is_before` is false, or else `end`. It must be false from there on.
template <class IsBefore>
KOKKOS_INLINE_FUNCTION Index partition_point(Index begin, Index end, const IsBefore& is_before) {
  while (begin < end) {
    const Index middle = (begin + end) / 2;
    if (is_before(middle))
      begin = middle + 1;
    else
      end = middle;
  }
  return begin;
}

}  // namespace potentia::detail
