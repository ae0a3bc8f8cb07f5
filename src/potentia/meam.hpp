// The modified embedded-atom method (MEAM) with LAMMPS's numbers, in angstrom and eV:
//
//   E_i = F_i(rho_i) + 1/2 sum of S_ij phi(r_ij),   over all j within the cutoff.
//
// rho_i also depends on the angles between the neighbours, and S_ij is how much the atoms between i and j let through.
// Virials are ordered xx yy zz xy xz yz, and equal pressure times volume: positive under compression.
#pragma once

#include <potentia/forces/force_field.hpp>
#include <potentia/meam/potential.hpp>
#include <potentia/neighbors.hpp>

#include <memory>
#include <string>
#include <vector>

namespace potentia {
namespace detail {
/// MEAM for the drivers and the LAMMPS plugin. The arguments are those of Meam.
template <class Exec>
std::unique_ptr<ForceField<Exec>> make_force_field(const Exec& exec, const MeamPotential& potential,
                                                   const std::vector<std::string>& elements, ForcePrecision precision);
}  // namespace detail

/// A potential's tables in Exec's memory, and the workspace of an evaluation.
/// Calls are queued on `exec`, and allocate only for a larger problem than before. They do not wait unless they say so.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Meam {
 public:
  /// The ghosts have rows too. The caller adds their forces and virials to their owners'; their energies are zero.
  using Outputs = ForceOutputs<Exec>;

  /// elements[type] names the potential's element for each of the caller's types; an empty name marks a type that no
  /// atom has, such as LAMMPS's 0. Waits.
  Meam(const Exec& exec, const MeamPotential& potential, const std::vector<std::string>& elements,
       ForcePrecision precision = ForcePrecision::double_precision);

  /// The list must hold all atoms within this distance. It is a little more than the potential's cutoff, since an atom
  /// beyond that can still screen a pair.
  double reach() const;

  /// Needs a full list, such as a NeighborList of ListKind::full. With a total to return it waits, and throws as
  /// check() does.
  ForceTotals compute(const Exec& exec, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
                      const Neighbors<Exec>& neighbors, const Outputs& outputs);

  /// Throws, naming the atom, if a call since the last check met a type or index out of range, a position or force that
  /// is not finite, atoms at one place, or too many atoms within reach of one. Waits.
  void check(const Exec& exec);

 private:
  std::unique_ptr<detail::ForceField<Exec>> field_;
};

}  // namespace potentia
