// beta = type table x phase in one launch from SIRIUS's arrays, for a problem so small that latency is all its time.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>

namespace potentia::detail::projectors {

/// Runs over [atom][G].
template <class Real>
struct DirectPhases {
  using Complex = Kokkos::complex<Real>;
  static constexpr int batch = 6;  // rows that are loaded before the first is stored
  const int* descriptions;         // [atom][4]
  const Complex* table;
  const double *gk, *positions;
  Complex* beta;
  int size;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index atom = static_cast<int>(flat) / size, g = flat - atom * size;
    const int* rows = descriptions + 4 * atom;
    const int count = rows[0];
    if (count != 0 && (count | rows[1] | rows[2]) < 0)
      Kokkos::abort("potentia: beta_desc has a negative count or offset");
    const double *k = gk + 3 * g, *x = positions + 3 * atom;
    double cosine, sine;
    unit_phase(k[0] * x[0] + k[1] * x[1] + k[2] * x[2], cosine, sine);
    const Complex phase(static_cast<Real>(cosine), static_cast<Real>(sine));
    const Complex* from = table + Index{rows[2]} * size + g;
    Complex* to = beta + Index{rows[1]} * size + g;
    for (Index first = 0; first < count; first += batch) {
      Complex values[batch];
      POTENTIA_UNROLL(6)
      for (int r = 0; r < batch; ++r)
        if (first + r < count) values[r] = from[(first + r) * size];
      POTENTIA_UNROLL(6)
      for (int r = 0; r < batch; ++r)
        if (first + r < count) to[(first + r) * size] = values[r] * phase;
    }
  }
};

}  // namespace potentia::detail::projectors
