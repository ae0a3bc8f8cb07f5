// Sums that many threads add to in any order, with the same bits on every run.
//
// The terms are rounded to whole numbers of 2^-46, about 1e-14, and added as integers. That is as fine as a double's
// rounding of a sum of forces. The part of a term from 32 on goes into a second integer, which counts in 32s.
#pragma once

#include <potentia/core/math.hpp>

namespace potentia::detail::meam {

struct ExactSums {
  static constexpr double coarse_unit = 32, fine_unit = 0x1p-46;

  /// Both are [slot][width], and start as zeros. They are unsigned so that a partial sum may wrap round.
  std::uint64_t *fine, *coarse;
  Index width;

  /// Adds N terms to the slot's values from `first` on. Returns false if a term is not finite, or over 1e17.
  template <int N, class Real>
  KOKKOS_FORCEINLINE_FUNCTION bool add(Index slot, int first, const Real (&terms)[N]) const {
    const Index place = slot * width + first;
    double rest[N];
    bool is_small = true, fits = true;
    POTENTIA_UNROLL_ALL
    for (int k = 0; k < N; ++k) rest[k] = terms[k], is_small &= fabs(rest[k]) < coarse_unit;
    if (!is_small) {
      POTENTIA_UNROLL_ALL
      for (int k = 0; k < N; ++k) fits &= take_coarse(place + k, rest[k]);
    }
    POTENTIA_UNROLL_ALL
    for (int k = 0; k < N; ++k) {
      // From 64 to 128, a double's last place is the fine unit.
      constexpr double middle = 3 * coarse_unit;
      Kokkos::atomic_add(fine + place + k, bit_cast<std::uint64_t>(rest[k] + middle) - bit_cast<std::uint64_t>(middle));
    }
    return fits;
  }

  KOKKOS_FUNCTION double operator()(Index slot, int k) const {
    return fine_unit * static_cast<double>(static_cast<Index>(fine[slot * width + k])) +
           coarse_unit * static_cast<double>(static_cast<Index>(coarse[slot * width + k]));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool take_coarse(Index place, double& term) const {
    if (!(fabs(term) < 1e17)) return false;
    const auto whole = static_cast<Index>(term * (1 / coarse_unit));
    Kokkos::atomic_add(coarse + place, static_cast<std::uint64_t>(whole));
    term -= coarse_unit * static_cast<double>(whole);
    return true;
  }
};

}  // namespace potentia::detail::meam
