// Molecular dynamics with an EAM potential, in LAMMPS's metal units and with its constants.
#pragma once

#include <potentia/core/structure.hpp>
#include <potentia/eam.hpp>

#include <cstdint>
#include <optional>

namespace potentia {
namespace detail::md {
template <class Exec>
struct DynamicsState;
}

struct Langevin {
  double temperature = 0;  ///< In K.
  double damping = 0.1;    ///< The time in which friction takes a velocity to 1/e, in ps.
};

struct DynamicsOptions {
  double dt = 0.001;  ///< In ps.
  double skin = 1;    ///< In angstrom. It changes the speed, and the results only by rounding.
  EamPrecision precision = EamPrecision::double_precision;
  /// Replaces the structure's velocities by random ones of exactly this temperature, with no total momentum
  /// along the axes on which no atom is fixed.
  std::optional<double> initial_temperature{};
  std::optional<Langevin> thermostat{};  ///< Without one the energy is conserved.
  std::uint64_t seed = 1;                ///< A random number depends only on this, the step and the atom.
};

struct Thermo {
  std::int64_t step;
  double pe, ke;  ///< Totals, in eV.
  double temp;    ///< In K, over 3N - 3 degrees of freedom; along an axis with fixed atoms, over the free ones.
  double press;   ///< In bar; NaN if the cell has no volume.
};

/// Velocity Verlet, or BAOAB with a thermostat. The atoms stay in Exec's memory, in the caller's order, and are never
/// wrapped into the cell. Every call waits.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Dynamics {
 public:
  /// The structure's type names are the potential's elements, which give any masses that the structure does not.
  /// Fixed coordinates start and stay at rest.
  Dynamics(const Exec& exec, const EamPotential& potential, const Structure& start, const DynamicsOptions& options);

  /// Takes `steps` steps, which may be none, and reports on the last. If the run blows up it throws, naming the step
  /// and the atom, and cannot go on.
  Thermo advance(const Exec& exec, std::int64_t steps);

  /// A state from which another run continues, with the masses in use and the start's ids, origin and fixed atoms.
  Structure state(const Exec& exec) const;

  /// Over the whole run so far.
  EamStatus status() const;
  std::int64_t list_builds() const;

 private:
  detail::Owner<detail::md::DynamicsState<Exec>> state_;
};

}  // namespace potentia
