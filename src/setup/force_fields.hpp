// The force field of a potential of any kind. Unlike the rest of this layer, it needs Kokkos and the potentials'
// libraries.
#pragma once

#include <potentia/eam.hpp>
#include <potentia/forces/force_field.hpp>
#include <potentia/forces/potential_ref.hpp>
#include <potentia/meam.hpp>
#include <setup/potentials.hpp>

namespace potentia::setup {

/// elements[type] names the potential's element for each of the caller's types.
template <class Exec>
std::unique_ptr<detail::ForceField<Exec>> force_field_of(const Exec& exec, const Potential& potential,
                                                         const Names& elements, ForcePrecision precision) {
  return PotentialRef<Exec>(potential).force_field(exec, elements, precision);
}

}  // namespace potentia::setup
