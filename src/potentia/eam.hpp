// Embedded-atom forces with LAMMPS's interpolation, in angstrom and eV:
//
//   E_i = F_i(rho_i) + 1/2 sum of phi(r),   rho_i = sum of f_{j->i}(r),   over all j within the cutoff.
//
// A potential with dipole and quadrupole tables adds the angular terms of LAMMPS's adp.
// Virials are ordered xx yy zz xy xz yz, and equal pressure times volume: positive under compression.
#pragma once

#include <potentia/eam/potential.hpp>
#include <potentia/forces/outputs.hpp>
#include <potentia/neighbors.hpp>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace potentia {
namespace detail {
template <class Exec>
class ForceField;

/// EAM for the drivers and the LAMMPS plugin. The arguments are those of Eam.
template <class Exec>
std::unique_ptr<ForceField<Exec>> make_force_field(const Exec& exec, const EamPotential& potential,
                                                   const std::vector<std::string>& elements, ForcePrecision precision);
}  // namespace detail
namespace detail::eam {
template <class Exec>
struct EamState;
template <class Exec>
struct EamStages;
}  // namespace detail::eam

using EamTotals = ForceTotals;
using EamStatus = ForceStatus;

/// A potential's tables in Exec's memory, and the workspace of the two passes.
/// Calls are queued on `exec`, and allocate only for a larger problem than before. They do not wait unless they say so.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Eam {
 public:
  /// With PairListing::half the ghosts have rows too.
  using Outputs = ForceOutputs<Exec>;

  /// elements[type] names the potential's element for each of the caller's types; an empty name marks a type that no
  /// atom has, such as LAMMPS's 0. Waits.
  Eam(const Exec& exec, const EamPotential& potential, const std::vector<std::string>& elements,
      EamPrecision precision = EamPrecision::double_precision);

  double cutoff() const;
  /// The values that an atom has in the buffers of the exchanges below: 1 for EAM, and 9 for ADP.
  int exchange_width() const;

  /// Both passes, for a list without ghosts.
  EamTotals compute(const Exec& exec, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
                    const Neighbors<Exec>& neighbors, const Outputs& outputs);

  /// The first pass: takes a copy of all atoms, ghosts too, and sums the densities.
  /// The list must stay as it is until forces() has run.
  void densities(const Exec& exec, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
                 const Neighbors<Exec>& neighbors);
  /// The reverse exchange, for PairListing::half alone: the densities on ghosts must be added to their owners'.
  /// Buffers have exchange_width() values for each index, side by side. An index may repeat.
  void pack_densities(const Exec& exec, ViewRef<Exec, const int*> indices, ViewRef<Exec, double*> buffer);
  void add_densities(const Exec& exec, ViewRef<Exec, const int*> indices, ViewRef<Exec, const double*> buffer);
  /// The forward exchange: every ghost in the list needs its owner's values before forces(). For EAM that is F'.
  void pack(const Exec& exec, ViewRef<Exec, const int*> indices, ViewRef<Exec, double*> buffer);
  void unpack(const Exec& exec, ViewRef<Exec, const int*> indices, ViewRef<Exec, const double*> buffer);
  /// The second pass. With a total to return it waits, and throws as check() does.
  EamTotals forces(const Exec& exec, const Outputs& outputs);

  /// What the passes met since the last check. Throws, naming the atom, for a type or index out of range, a position
  /// or force that is not finite, atoms at one place, or a ghost that got no F'. Waits.
  EamStatus check(const Exec& exec);

 private:
  friend struct detail::eam::EamStages<Exec>;
  detail::Owner<detail::eam::EamState<Exec>> state_;
};

}  // namespace potentia
