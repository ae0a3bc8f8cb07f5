// What every driver starts from: a checked structure as a system, and the way back to a structure.
#pragma once

#include <potentia/md/caller_atoms.hpp>
#include <potentia/md/system.hpp>

#include <exception>

namespace potentia::detail::md {

/// Makes the force field for these names of the types.
template <class Exec>
using MakeField = std::function<std::unique_ptr<ForceField<Exec>>(const std::vector<std::string>&)>;

/// The result keeps references to `exec` and `potential`, which must outlive it.
template <class Exec>
MakeField<Exec> field_maker(const Exec& exec, const AnyPotential<Exec>& potential, ForcePrecision precision) {
  return [&exec, &potential, precision](const std::vector<std::string>& elements) {
    return potential.force_field(exec, elements, precision);
  };
}

/// For the caller's force field, the result makes a null pointer.
template <class Exec>
MakeField<Exec> field_maker(const Exec& exec, const AnyForces<Exec>& forces, ForcePrecision precision) {
  if (forces.potential) return field_maker(exec, *forces.potential, precision);
  return [](const std::vector<std::string>& /*elements*/) { return std::unique_ptr<ForceField<Exec>>(); };
}

template <class Exec>
class Simulation {
 public:
  /// Checks the structure and makes the system, but does not evaluate it. `name` is the public class's, for messages.
  /// Without `default_masses`, masses are ignored. Like all calls here, it must run within Processes::together().
  Simulation(const char* name, const Exec& exec, Processes<Exec>& processes, const MakeField<Exec>& make_field,
             const std::optional<std::map<std::string, double>>& default_masses, const Structure& share, double skin,
             const FromCaller<Exec>& own = {});

  System<Exec>& system() const { return *system_; }
  const AtomKinds& kinds() const { return kinds_; }
  /// Counts of atoms, over all processes.
  double atom_count() const { return counts_[3]; }
  double fixed_count(int axis) const { return counts_[axis]; }

  /// [kind][3]: the inverse mass in metal units, or 1 without masses; zero along a fixed axis.
  Span<const double> mobilities() const { return *mobilities_; }

  /// The velocity that a share gives one of its atoms, directly or as a momentum. It is zero along a fixed axis.
  Vec3 velocity_in(const Structure& share, std::size_t atom) const {
    if (share.velocities.empty() && share.momenta.empty()) return {};
    const AtomKind kind = kinds_.kind_in(share, atom);
    Vec3 velocity = share.velocities.empty() ? scaled(share.momenta[atom], 1 / kind.mass) : share.velocities[atom];
    for (int c = 0; c < 3; ++c)
      if (kind.fixed[c]) velocity[c] = 0;
    return velocity;
  }

  /// The share with the present positions and cell, and without velocities or momenta.
  Structure state(const Exec& exec) const;

  /// [type]: for a state's element_masses. Once the caller has set types, they are those that a change would give.
  const std::vector<double>& element_masses() const {
    return has_callers_types_ ? kinds_.masses_after_change() : kinds_.type_masses();
  }

  /// The rest is for a system that keeps its atoms in order.
  CallerAtoms<Exec>& caller_atoms(const Exec& exec);
  /// Takes the positions and the types that the Views give, and evaluates the totals. If that fails, it goes back to
  /// the earlier atoms and returns what was thrown.
  std::exception_ptr try_atoms(const Exec& exec, const AtomViews<Exec>& views);
  /// The caller's force fields, of which there may be none yet.
  std::vector<potentia::ForceField<Exec>*>& added_fields();

 private:
  /// The system's arrays take the Views' length and contents.
  void start_from(const char* name, const Exec& exec, const AtomViews<Exec>& views);
  /// AtomKinds::masses_after_change() with the record's masses, which the kinds of a relaxation lack.
  std::vector<double> masses_after_change() const;
  /// Gives a state the present types, and the masses that go with them.
  void take_types(const Exec& exec, Structure& now) const;

  double skin_;
  std::map<std::string, double> potential_masses_;
  bool has_callers_types_ = false;  // if so, the record's types are out of date
  AtomKinds kinds_;
  Structure record_;  // the share as it came; its positions only if some are fixed
  Sums<double, 4> counts_;
  Buffer<Exec, double> mobilities_{"potentia::md::mobilities"};
  std::unique_ptr<System<Exec>> system_;
  std::optional<CallerAtoms<Exec>> caller_atoms_;
};

/// Refuses a setting unless it is finite and above zero. With `may_be_zero`, zero passes too.
inline void require_positive(const char* function, const char* name, double value, bool may_be_zero = false) {
  if (!(is_finite(value) && (value > 0 || (may_be_zero && value == 0))))
    fail("potentia::", function, ": ", name, " is ", value,
         may_be_zero ? ", expected zero or more" : ", expected more than zero");
}

}  // namespace potentia::detail::md
