// Molecular dynamics with EAM, MEAM or the caller's forces, in LAMMPS's metal units and with its constants.
#pragma once

#include <potentia/core/structure.hpp>
#include <potentia/eam.hpp>
#include <potentia/force_field.hpp>
#include <potentia/forces/potential_ref.hpp>
#include <potentia/meam.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace potentia {
namespace detail::md {
template <class Exec>
class Integrator;
template <class Exec>
class Processes;

/// Refers to a potential, or else to a force field of the caller's.
template <class Exec>
struct AnyForces {
  template <class Potential, class = std::enable_if_t<std::is_convertible_v<const Potential&, AnyPotential<Exec>> &&
                                                      !std::is_base_of_v<potentia::ForceField<Exec>, Potential>>>
  AnyForces(const Potential& given) : potential(AnyPotential<Exec>(given)) {}
  AnyForces(potentia::ForceField<Exec>& given) : field(&given) {}

  std::optional<AnyPotential<Exec>> potential;
  potentia::ForceField<Exec>* field = nullptr;
};
}  // namespace detail::md

/// A parameter that takes an EamPotential, a MeamPotential or a ForceField. It takes no part in deducing Exec.
template <class Exec>
using ForcesRef = typename detail::Identity<detail::md::AnyForces<Exec>>::type;

/// Atoms in the caller's Views, from which a run copies. Positions and velocities are of double or float.
template <class Exec = Kokkos::DefaultExecutionSpace>
struct AtomViews {
  PositionsRef<Exec> positions{};                                   ///< [atom][3]
  EitherViewRef<Exec, const double**, const float**> velocities{};  ///< [atom][3]
  ViewRef<Exec, const int*> types{};                                ///< [atom]: indices into the type names.
};

/// The same for a run to write to. Any choice will do.
template <class Exec = Kokkos::DefaultExecutionSpace>
struct AtomOutputs {
  EitherViewRef<Exec, double**, float**> positions{}, velocities{};
  ViewRef<Exec, int*> types{};
};

/// Takes a thermostat's temperature to this one, linearly over so many steps, and holds it there.
struct Ramp {
  double temperature = 0;  ///< In K.
  std::int64_t steps = 0;
};

struct Langevin {
  double temperature = 0;      ///< In K.
  double damping = 0.1;        ///< The time in which friction takes a velocity to 1/e, in ps.
  std::optional<Ramp> ramp{};  ///< It starts at the step at which the thermostat is set.
};

/// How the cell's periodic vectors may change. Open axes never do, and all atoms follow the cell, fixed ones too.
enum class CellFreedom {
  fixed,
  iso,    ///< All by one factor.
  aniso,  ///< By a factor each along a, across a in the plane of a and b, and across that plane. See docs/md.md.
  full    ///< In any way but a rotation: a keeps its direction, and so does the plane of a and b.
};

/// A pressure in bar along each of aniso's three directions. An empty entry holds the cell's length along it.
/// With iso, the directions that are not held change by one factor, and must have the same pressure.
using AxisPressures = std::array<std::optional<double>, 3>;

/// Stochastic cell rescaling, which with the thermostat samples the NPT ensemble.
struct Barostat {
  double pressure = 0;                  ///< In bar. It acts on the volume of the cell as given.
  CellFreedom cell = CellFreedom::iso;  ///< Or aniso.
  /// The time in which the volume of a metal like copper settles to 1/e, in ps. At least five steps.
  double damping = 0.1;
  std::optional<AxisPressures> axis_pressures{};  ///< In place of `pressure`.
};

struct DynamicsOptions {
  double dt = 0.001;  ///< In ps.
  double skin = 1;    ///< In angstrom. It changes the speed, and the results only by rounding.
  ForcePrecision precision = ForcePrecision::double_precision;
  /// Replaces the structure's velocities by random ones of exactly this temperature, with no total momentum
  /// along the axes on which no atom is fixed.
  std::optional<double> initial_temperature{};
  std::optional<Langevin> thermostat{};  ///< Without one the energy is conserved.
  std::uint64_t seed = 1;                ///< With the starting atoms, it chooses the random numbers.
  std::optional<Barostat> barostat{};    ///< It needs the thermostat.
  /// Holds the centre of mass at rest, along the axes on which no atom is fixed. A thermostat otherwise lets it wander.
  bool zero_momentum = false;
};

struct Thermo {
  std::int64_t step;
  /// Totals, in eV. Under a thermostat, all that is kinetic is the mean over half a step before and after this one.
  double pe, ke;
  /// In K, over the free coordinates, less one for each axis along which the total momentum is conserved or held.
  double temp;
  double press;       ///< In bar; NaN if the cell has no volume.
  double time = 0;    ///< In ps.
  double volume = 0;  ///< Of the cell as given, in cubic angstrom.
  /// In bar, with the kinetic part: xx yy zz xy xz yz. It is positive under tension, so its trace is -3 press.
  std::array<double, 6> stress{};
};

/// All that a potential gives for one structure.
struct ForceResults {
  ForceTotals totals;  ///< Of the whole system, like the status.
  ForceStatus status;
  std::vector<Vec3> forces;
  std::vector<double> energies;
  std::vector<std::array<double, 6>> virials;
};
using EamResults = ForceResults;

/// Velocity Verlet, or BAOAB with a thermostat. The atoms stay in Exec's memory, in the caller's order, and are never
/// wrapped into the cell. Every call waits.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Dynamics {
 public:
  /// The structure's type names are the potential's elements, which give any masses that the structure does not.
  /// Fixed coordinates start and stay at rest.
  Dynamics(const Exec& exec, const ForcesRef<Exec>& forces, const Structure& start, const DynamicsOptions& options);
  /// Starts from Views. `setting` has the cell, the type names and all else but positions, velocities and types.
  /// Without velocities the atoms are at rest, and with one type name they need no types.
  Dynamics(const Exec& exec, const ForcesRef<Exec>& forces, const AtomViews<Exec>& atoms, const Structure& setting,
           const DynamicsOptions& options);

  /// Takes `steps` steps, which may be none, and reports on the last. If the run blows up it throws, naming the step
  /// and the atom, and cannot go on.
  Thermo advance(const Exec& exec, std::int64_t steps);

  /// A state from which another run continues, with the masses in use and the start's ids, origin and fixed atoms.
  Structure state(const Exec& exec) const;
  /// For the present positions. It costs one more evaluation. Fixed atoms have their forces too.
  ForceResults results(const Exec& exec);

  /// The same positions, velocities and types, and the same results, into Views. Forces and totals are at hand, while
  /// each atom's energy or virial costs one more evaluation.
  void copy_state(const Exec& exec, const AtomOutputs<Exec>& outputs);
  ForceTotals copy_results(const Exec& exec, const ForceOutputs<Exec>& outputs);
  /// [atom][6]: each atom's part of Thermo's stress times the volume, in bar cubic angstrom. It costs an evaluation.
  void copy_stresses(const Exec& exec, EitherViewRef<Exec, double**, float**> stresses);

  /// These steer the run between calls. After a refusal it is as it was.
  void set_dt(double dt);
  void set_thermostat(const std::optional<Langevin>& thermostat);
  void set_barostat(const std::optional<Barostat>& barostat);
  /// The atoms follow the periodic vectors. A cell that the neighbour list cannot take ends the run.
  void set_cell(const Exec& exec, const Mat3& vectors);
  Cell cell() const;
  /// Replaces what the Views give, and finds the forces for new positions or types. It moves fixed atoms too. An atom
  /// that changes its type keeps its velocity, and takes the mass of that type's atoms or else its element's.
  void set_atoms(const Exec& exec, const AtomViews<Exec>& atoms);
  /// An added field acts beside the others, and counts in all results, from the next call on.
  void add_force(ForceField<Exec>& field);
  void remove_force(ForceField<Exec>& field);

  /// Over the whole run so far.
  ForceStatus status() const;
  std::int64_t list_builds() const;

 protected:
  Dynamics(std::unique_ptr<detail::md::Processes<Exec>>&& processes, const Exec& exec, const ForcesRef<Exec>& forces,
           const Structure& share, const DynamicsOptions& options, const AtomViews<Exec>* atoms = nullptr);

 private:
  detail::Owner<detail::md::Integrator<Exec>> state_;
};

}  // namespace potentia
