// The embedded-atom method:   E_i = F_i(rho_i) + 1/2 sum of phi(r),   rho_i = sum of f_{j->i}(r).
#pragma once

#include <potentia/eam/tables.hpp>

namespace potentia::detail::eam {

struct EmbeddedAtom {
  static constexpr TableMember tables[] = {&EamElement::density, &EamElement::pair};
  static constexpr unsigned values_in_force = 0;
  static constexpr int width = 1, density_at = 0;

  template <class Real>
  using Sums = Real;

  template <class Terms, class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real sums_from(const Terms& /*terms*/, Real density, const Quad<Real>& /*d*/) {
    return density;
  }

  /// The forces need F'. Above rho_max, F continues as a straight line.
  KOKKOS_FORCEINLINE_FUNCTION static double embed(const Embedding& embedding, int element, const double* sums,
                                                  double* out) {
    const double rho = sums[0];
    const double energy = embedding(element, rho, out[0]);
    return energy + (rho > embedding.rho_max ? out[0] * (rho - embedding.rho_max) : 0);
  }

  /// dE/dr over r, in every lane.
  template <class Terms, class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Quad<Real> central_force(const Terms& terms, const Quad<Real>* own,
                                                              const Quad<Real>* other) {
    return swizzle<3, 3, 3, 3>(other[0]) * terms.slope_over_r[density_given] +
           (swizzle<3, 3, 3, 3>(own[0]) * terms.slope_over_r[density_received] + terms.slope_over_r[pair_energy]);
  }

  template <class Terms, class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Quad<Real> force(const Terms& terms, const Quad<Real>& d, const Quad<Real>* own,
                                                      const Quad<Real>* other) {
    return central_force(terms, own, other) * d;
  }
};

}  // namespace potentia::detail::eam
