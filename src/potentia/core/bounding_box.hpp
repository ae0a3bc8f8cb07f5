#pragma once

#include <potentia/core/math.hpp>

namespace potentia::detail {

/// The smallest box around some points, for reduce(). It starts empty.
struct BoundingBox {
  double low[3] = {DBL_MAX, DBL_MAX, DBL_MAX};
  double high[3] = {-DBL_MAX, -DBL_MAX, -DBL_MAX};

  KOKKOS_FUNCTION void include(const double* x) {
    for (int c = 0; c < 3; ++c) low[c] = lesser(low[c], x[c]), high[c] = greater(high[c], x[c]);
  }
  KOKKOS_FUNCTION void merge(const BoundingBox& other) {
    for (int c = 0; c < 3; ++c) low[c] = lesser(low[c], other.low[c]), high[c] = greater(high[c], other.high[c]);
  }
};

}  // namespace potentia::detail
