// The local part of a product: what its two forms share.
#pragma once

#include <potentia/grid/laplacian.hpp>
#include <potentia/grid/sweep.hpp>

namespace potentia::detail::grid {

/// The operator s S + c H.
struct Combination {
  double s;
  Complex c;

  bool has_h() const { return c != Complex(0); }
};

/// The local potential with the field, in the workspaces' layout.
template <class Real>
struct LocalPotential {
  const Real* real;
  const Real* imaginary;  // null if there is none
};

/// out = (s + c (V - kinetic Laplacian)) in. A symmetric operator can also sum in^T out, into
/// partials[band][piece][2].
template <class Real>
struct LocalProduct {
  Bands<const Real> in;
  Bands<Real> out;
  Block block;
  Combination combination;
  LocalPotential<Real> potential;
  double kinetic;
  double* partials;
};

}  // namespace potentia::detail::grid
