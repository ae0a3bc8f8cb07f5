// Relaxes a structure to the nearest minimum of its energy or, with a free cell, of its enthalpy.
#pragma once

#include <potentia/md.hpp>

namespace potentia {
namespace detail::md {
template <class Exec>
class Minimizer;
}

struct RelaxOptions {
  /// The largest force that may remain on an atom, in eV/angstrom. For a free cell of N atoms it also bounds the
  /// stress that is off the pressure, times the volume over sqrt(N), in eV. That costs as little energy as such a
  /// force.
  double fmax = 1e-5;
  CellFreedom cell = CellFreedom::fixed;
  double pressure = 0;  ///< In bar, for a free cell. It acts on the volume of the cell as given.
  double skin = 1;      ///< In angstrom. It changes the speed, and the results only by rounding.
  ForcePrecision precision = ForcePrecision::double_precision;
  std::optional<AxisPressures> axis_pressures{};  ///< In place of `pressure`.
};

struct RelaxReport {
  bool converged = false;
  bool stalled = false;            ///< It stopped early, since the energy could fall no further.
  std::int64_t steps = 0;          ///< So far. Each is one force call.
  std::int64_t force_calls = 0;    ///< With those for the start and for the reports.
  double energy = 0;               ///< In eV, without pressure times volume.
  double fmax = 0;                 ///< The largest force on an atom, over its free coordinates.
  double cell_fmax = 0;            ///< The same for the cell, in the sense of RelaxOptions::fmax.
  std::array<double, 6> stress{};  ///< As in Thermo; NaN if the cell has no volume.
  Cell cell;
};

/// L-BFGS, with all of its vectors in Exec's memory. Every call waits.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Relaxation {
 public:
  /// The structure's type names are the potential's elements. Its fixed coordinates only follow the cell.
  Relaxation(const Exec& exec, const ForcesRef<Exec>& forces, const Structure& start, const RelaxOptions& options = {});
  /// Starts from Views, as Dynamics does. They must have no velocities.
  Relaxation(const Exec& exec, const ForcesRef<Exec>& forces, const AtomViews<Exec>& atoms, const Structure& setting,
             const RelaxOptions& options = {});

  /// Steps until it has converged, and throws if it stalls or needs more than `most_steps`. It can then still go on.
  RelaxReport converge(const Exec& exec, std::int64_t most_steps = 10000);
  /// The same, but the report alone tells whether it has converged.
  RelaxReport advance(const Exec& exec, std::int64_t most_steps);

  /// The start, with the present positions and cell.
  Structure state(const Exec& exec) const;
  /// For the present positions. It costs one more evaluation. Fixed atoms have their forces too.
  ForceResults results(const Exec& exec);

  /// As those of Dynamics, but without velocities. After a change of the atoms or the forces, it forgets its history.
  void copy_state(const Exec& exec, const AtomOutputs<Exec>& outputs);
  ForceTotals copy_results(const Exec& exec, const ForceOutputs<Exec>& outputs);
  void set_atoms(const Exec& exec, const AtomViews<Exec>& atoms);
  void add_force(ForceField<Exec>& field);
  void remove_force(ForceField<Exec>& field);
  Cell cell() const;

  /// Over all steps so far.
  ForceStatus status() const;
  std::int64_t list_builds() const;

 protected:
  Relaxation(std::unique_ptr<detail::md::Processes<Exec>>&& processes, const Exec& exec, const ForcesRef<Exec>& forces,
             const Structure& share, const RelaxOptions& options, const AtomViews<Exec>* atoms = nullptr);

 private:
  detail::Owner<detail::md::Minimizer<Exec>> state_;
};

}  // namespace potentia
