// The ZBL repulsion of one pair, in closed form. No table is fine enough for it at a few tenths of an angstrom.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/eam/potential.hpp>

#include <cmath>

namespace potentia::detail::eam {

/// A function of r, with its first two derivatives.
struct Derivatives {
  double value, slope, curvature;
};

/// strength / r times the universal screening function of Ziegler, Biersack and Littmark.
KOKKOS_INLINE_FUNCTION Derivatives screened_coulomb(const ZblPair& pair, double r) {
  constexpr double weights[] = {0.02817, 0.28022, 0.50986, 0.18175}, decays[] = {0.20162, 0.40290, 0.94229, 3.19980};
  Derivatives sum{};
  for (int k = 0; k < 4; ++k) {
    const double rate = decays[k] / pair.screening_length, term = pair.strength * weights[k] * exp(-rate * r) / r;
    const double falloff = rate + 1 / r;
    sum.value += term;
    sum.slope -= term * falloff;
    sum.curvature += term * (falloff * falloff + 1 / (r * r));
  }
  return sum;
}

/// The repulsion between two elements. With t = max(r - inner, 0), it has shift + cubic t^3 + quartic t^4 added, which
/// takes the energy and its first two derivatives to zero at the outer radius.
struct SwitchedZbl {
  ZblPair pair;
  double inner = 0, shift = 0, cubic = 0, quartic = 0;

  SwitchedZbl() = default;
  SwitchedZbl(const ZblPair& pair_, double inner_, double outer) : pair(pair_), inner(inner_) {
    const Derivatives end = screened_coulomb(pair, outer);
    const double width = outer - inner;
    if (width > 0) {
      cubic = (end.curvature * width / 3 - end.slope) / (width * width);
      quartic = (2 * end.slope - end.curvature * width) / (4 * width * width * width);
    }
    shift = -end.value - (cubic + quartic * width) * width * width * width;
  }

  /// Adds to a pair's energy, and to its derivative over r.
  template <class Real>
  KOKKOS_FUNCTION void add(Real r2, Real& energy, Real& slope_over_r) const {
    const double r = sqrt(static_cast<double>(r2)), t = greater(r - inner, 0.0);
    const Derivatives bare = screened_coulomb(pair, r);
    energy += static_cast<Real>(bare.value + shift + (cubic + quartic * t) * t * t * t);
    slope_over_r += static_cast<Real>((bare.slope + (3 * cubic + 4 * quartic * t) * t * t) / r);
  }
};

/// What the kernels need. Without the overlay no pair is close, since outer2 is zero.
template <class Real>
struct ZblTerms {
  const SwitchedZbl* pairs = nullptr;  // [element][element]
  Real outer2 = 0;
};

inline void check_zbl(const EamPotential& potential) {
  const Zbl& zbl = potential.zbl;
  if (zbl.pairs.empty()) return;
  if (!(zbl.inner > 0 && zbl.inner <= zbl.outer && zbl.outer <= potential.cutoff))
    fail("potentia::Eam: ZBL's radii are ", zbl.inner, " and ", zbl.outer,
         ", expected 0 < inner <= outer <= the potential's cutoff, ", potential.cutoff);
  const std::size_t n = potential.elements.size();
  bool is_sound = zbl.pairs.size() == n;
  for (std::size_t a = 0; a < n && is_sound; ++a) {
    is_sound = zbl.pairs[a].size() == n;
    for (std::size_t b = 0; b <= a && is_sound; ++b) {
      const ZblPair &pair = zbl.pairs[a][b], &reverse = zbl.pairs[b][a];
      is_sound = is_finite(pair.strength) && pair.screening_length > 0 && pair.strength == reverse.strength &&
                 pair.screening_length == reverse.screening_length;
    }
  }
  if (!is_sound)
    fail("potentia::Eam: ZBL needs a finite strength and a positive screening length for each pair of elements, the ",
         "same for a-b as for b-a");
}

}  // namespace potentia::detail::eam
