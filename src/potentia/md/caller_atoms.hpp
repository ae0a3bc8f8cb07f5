// Copies between the caller's Views and a system's arrays, within Exec's memory. The caller sees types, never kinds.
#pragma once

#include <potentia/md.hpp>
#include <potentia/md/atoms.hpp>
#include <potentia/md/kinds.hpp>

namespace potentia::detail::md {

/// For a system that keeps its atoms in their order. `function` is the public call, for messages.
template <class Exec>
class CallerAtoms {
 public:
  /// The atoms must still have the kinds that they started with. `mobilities` are those of Simulation.
  /// masses[type] is what an atom gets that changes to the type.
  CallerAtoms(const Exec& exec, const AtomKinds& kinds, const std::vector<double>& masses, AtomArrays<Exec>& atoms,
              Span<const double> mobilities);

  /// Refuses a wrong extent, a value that is not finite, and a type that is out of range or has no mass. Waits.
  void check(const char* function, const Exec& exec, const AtomViews<Exec>& views) const;
  /// Takes the positions and the types, where they are given.
  void take(const Exec& exec, const AtomViews<Exec>& views);
  /// The same, and undo() can then bring back the earlier ones.
  void take_on_trial(const Exec& exec, const AtomViews<Exec>& views);
  void undo(const Exec& exec);
  /// Fixed coordinates stay at rest.
  void take_velocities(const Exec& exec, const AtomViews<Exec>& views, Span<double> velocities) const;

  /// These two wait.
  void give(const char* function, const Exec& exec, const AtomOutputs<Exec>& outputs,
            Span<const double> velocities) const;
  void give(const char* function, const Exec& exec, const ForceOutputs<Exec>& outputs, Span<const double> energies,
            Span<const double> virials) const;

  /// The three sums over the atoms from which AtomSignatures makes its hash. Waits.
  Sums<double, 3> hash_pieces(const Exec& exec, const std::vector<std::string>& type_names,
                              Span<const double> velocities) const;

 private:
  AtomArrays<Exec>& atoms_;
  Span<const double> mobilities_;
  Buffer<Exec, double> masses_{"potentia::md::type_masses"};
  // These three are empty if the kinds are the types.
  Buffer<Exec, int> type_of_kind_{"potentia::md::type_of_kind"}, kind_after_{"potentia::md::kind_after_change"};
  Buffer<Exec, int> first_kinds_{"potentia::md::first_kinds"};
  Buffer<Exec, Vec3> earlier_x_{"potentia::md::earlier_positions"};
  Buffer<Exec, int> earlier_kinds_{"potentia::md::earlier_kinds"};
};

/// The potential's masses. A force field has none, so its types get NaN.
template <class Exec>
std::map<std::string, double> masses_of(const AnyForces<Exec>& forces, const Structure& share) {
  if (forces.potential) return forces.potential->masses();
  std::map<std::string, double> unknown;
  for (const std::string& name : share.type_names) unknown[name] = NAN;
  return unknown;
}

/// What a driver gets from its caller, beside a potential and a structure.
template <class Exec>
struct FromCaller {
  potentia::ForceField<Exec>* field = nullptr;  ///< In place of a potential.
  const AtomViews<Exec>* atoms = nullptr;       ///< In place of the structure's.
  std::map<std::string, double> masses;         ///< The potential's.

  FromCaller() = default;
  FromCaller(const AnyForces<Exec>& forces, const Structure& share, const AtomViews<Exec>* views)
      : field(forces.field), atoms(views), masses(masses_of(forces, share)) {}

  Index atom_count(const Structure& share) const {
    return atoms != nullptr ? length(*atoms->positions) : static_cast<Index>(share.positions.size());
  }
};

/// The structure that a run on these Views starts from. It has atoms only if `setting` has masses or fixed flags for
/// them, and then their positions are zero. `name` is the public class's.
template <class Exec>
Structure start_for(const char* name, const Exec& exec, const AtomViews<Exec>& views, const Structure& setting) {
  const Index count = length(*views.positions);
  if (!views.positions) fail("potentia::", name, ": the Views have no positions");
  if (!views.types && setting.type_names.size() != 1)
    fail("potentia::", name, ": the Views have no types, so the structure needs exactly one type name");
  if (views.types) require_shape(name, "types", *views.types, {count});
  if (!(setting.positions.empty() && setting.types.empty() && setting.velocities.empty() && setting.momenta.empty()))
    fail("potentia::", name, ": the atoms come in Views, so the structure must have no positions, types or velocities");
  Structure start = setting;
  if (setting.masses.empty() && setting.fixed.empty()) return start;
  const ProfilingRegion region(concatenate("potentia::", name).c_str());
  start.types = views.types ? to_host(exec, *views.types) : std::vector<int>(count);
  start.positions.resize(count);
  return start;
}

}  // namespace potentia::detail::md
