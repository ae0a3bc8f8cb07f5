#pragma once

#include <potentia/core/view_ref.hpp>

namespace potentia::detail::projectors {

struct AtomRows {
  int count;
  int first;        // in beta
  int first_table;  // in the type table
};

/// The arguments of beta = table x phase, already checked. Row r of an atom goes to row first + r - row_shift.
template <class Real>
struct PhaseArguments {
  Span<const AtomRows> atoms;
  Array<const Kokkos::complex<Real>**> table;
  Array<const double**> gk, positions;
  Array<Kokkos::complex<Real>**> beta;
  Index row_shift;
};

template <class Exec, class Real>
void apply_phases(const Exec& exec, const PhaseArguments<Real>& arguments);

}  // namespace potentia::detail::projectors
