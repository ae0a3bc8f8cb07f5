// The angular-dependent potential, ADP (Mishin, Mehl and Papaconstantopoulos, Acta Mater. 53, 4029). It adds a
// dipole and a quadrupole to the embedded-atom energy:
//
//   E_i += 1/2 |mu_i|^2 + 1/2 |lambda_i|^2,   mu_i = sum of u(r) d,   lambda_i = sum of w(r) (d d - r^2 / 3).
//
// The paper keeps lambda's trace and takes its square off the energy. Leaving the trace out gives the same energy
// from five components.
#pragma once

#include <potentia/eam/models/embedded_atom.hpp>

namespace potentia::detail::eam {

struct AngularDependent {
  static constexpr TableMember tables[] = {&EamElement::density, &EamElement::pair, &EamElement::dipole,
                                           &EamElement::quadrupole};
  static constexpr int u = first_further_function, w = u + 1;
  static constexpr unsigned values_in_force = 1 << u | 1 << w;
  static constexpr int width = 9, density_at = 3;

  template <class Real>
  struct Sums {
    Quad<Real> mu_and_rho, xx_yy_xy_xz;
    Real yz;
    KOKKOS_FORCEINLINE_FUNCTION void operator+=(const Sums& other) {
      mu_and_rho += other.mu_and_rho;
      xx_yy_xy_xz += other.xx_yy_xy_xz;
      yz += other.yz;
    }
  };

  template <class Terms, class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Sums<Real> sums_from(const Terms& terms, Real density, const Quad<Real>& d) {
    const Quad<Real> third_of_r2 = sum_of_three(d * d) * Real(1.0 / 3);
    const Quad<Real> products = swizzle<0, 1, 0, 0>(d) * swizzle<0, 1, 1, 2>(d);
    Sums<Real> sums{terms.value[u] * d, terms.value[w] * (products - Quad<Real>(third_of_r2[0], third_of_r2[1], 0, 0)),
                    terms.value[w] * (d[1] * d[2])};
    sums.mu_and_rho.set(3, density);
    return sums;
  }

  /// With the position, the record is (x, y, z, F'), (mu, xx) and (yz, xz, xy, yy).
  /// As in LAMMPS's adp, and unlike in its eam, F stays flat above its table.
  KOKKOS_FORCEINLINE_FUNCTION static double embed(const Embedding& embedding, int element, const double* sums,
                                                  double* out) {
    const double xx = sums[4], yy = sums[5], xy = sums[6], xz = sums[7], yz = sums[8], zz = -(xx + yy);
    double mu2 = 0;
    for (int v = 0; v < 3; ++v) {
      out[1 + v] = sums[v];
      mu2 += sums[v] * sums[v];
    }
    out[4] = xx, out[5] = yz, out[6] = xz, out[7] = xy, out[8] = yy;
    return embedding(element, sums[density_at], out[0]) + (mu2 + xx * xx + yy * yy + zz * zz) / 2 +
           (xy * xy + xz * xz + yz * yz);
  }

  /// The gradient by d of u(r) mu . d + w(r) d . lambda d, where mu is the difference and lambda the sum over the
  /// two atoms, beside the embedded-atom force.
  template <class Terms, class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Quad<Real> force(const Terms& terms, const Quad<Real>& d, const Quad<Real>* own,
                                                      const Quad<Real>* other) {
    const Quad<Real> mu = own[1] - other[1], off_diagonal = own[2] + other[2];
    const Real xx = own[1][3] + other[1][3], yy = off_diagonal[3];
    const Quad<Real> lambda_d = Quad<Real>(xx, yy, -(xx + yy), 0) * d +
                                swizzle<2, 0, 1, 3>(off_diagonal) * swizzle<1, 2, 0, 3>(d) +
                                swizzle<1, 2, 0, 3>(off_diagonal) * swizzle<2, 0, 1, 3>(d);
    const Quad<Real> along_d = EmbeddedAtom::central_force(terms, own, other) +
                               sum_of_three(d * (terms.slope_over_r[u] * mu + terms.slope_over_r[w] * lambda_d));
    return along_d * d + terms.value[u] * mu + terms.value[w] * (lambda_d + lambda_d);
  }
};

}  // namespace potentia::detail::eam
