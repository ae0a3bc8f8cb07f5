// The energy per atom of a reference structure, after Rose, Smith, Guinea and Ferrante, Phys. Rev. B 29, 2963 (1984).
#pragma once

#include <potentia/meam/potential.hpp>

#include <cmath>

namespace potentia::detail::meam {

/// a*, for first neighbours at the distance r.
inline double scaled_stretch(const MeamReference& reference, double r) {
  return reference.alpha * (r / reference.re - 1);
}

/// `form` is erose_form, which chooses the cubic term. r must be positive.
inline double rose_energy(const MeamReference& reference, int form, double r) {
  const double a = scaled_stretch(reference, r);
  const double one_sided = a < 0 ? reference.repuls : reference.attrac;
  const double cubic = form == 0   ? one_sided * reference.re / r
                       : form == 1 ? reference.repuls / r - reference.attrac
                                   : one_sided;
  return -reference.energy * (1 + a + cubic * a * a * a) * std::exp(-a);
}

}  // namespace potentia::detail::meam
