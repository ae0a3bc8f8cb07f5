#pragma once

#include <potentia/projectors.hpp>

#include <functional>

namespace potentia::detail::projectors {

/// What the operator needs of others when it has only a part of the G-vectors. Both are empty when it has them all.
template <class Exec, class Real>
struct SphereDivision {
  /// Takes the most rows that a chunk may have in this part, and returns the least such number of all parts.
  std::function<Index(Index rows, Index bands)> agree;
  /// Replaces this part's <beta|psi> by the sum over all parts.
  std::function<void(const Exec&, Span<Real>)> sum;

  void apply_to(Projectors<Exec, Real>& projectors) const;
};

}  // namespace potentia::detail::projectors
