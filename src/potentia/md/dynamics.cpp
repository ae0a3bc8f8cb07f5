#include <potentia/md.hpp>

#include <potentia/md/integrator.hpp>

namespace potentia {
namespace detail::md {

/// All the atoms, in one process.
template <class Exec>
struct WholeSystem {
  AtomArrays<Exec> atoms;
  Index total, builds = 0;
  EamTotals totals;
  EamStatus status;
  Eam<Exec> eam;
  NeighborList<Exec> list;

  WholeSystem(const Exec& exec, const EamPotential& potential, const Structure& start, EamPrecision precision,
              double skin)
      : total(static_cast<Index>(start.positions.size())),
        eam(exec, potential, start.type_names, precision),
        list(start.cell, potential.cutoff, skin) {
    atoms.load(exec, start);
  }

  template <class Value>
  static Value merged(const Value& value) {
    return value;
  }

  void find_forces(const Exec& exec, bool with_totals) {
    builds += list.update(exec, atoms.rows(atoms.x));
    typename Eam<Exec>::Outputs outputs;
    outputs.forces = atoms.rows(atoms.f);
    outputs.energy = outputs.virial = with_totals;
    totals = eam.compute(exec, atoms.rows(atoms.x), *atoms.types, list.neighbors(), outputs);
    if (with_totals && !status.atom_past_table) status = eam.check(exec);
  }
};

template <class Exec>
struct DynamicsState : Integrator<Exec, WholeSystem<Exec>> {
  using Integrator<Exec, WholeSystem<Exec>>::Integrator;
};

}  // namespace detail::md

template <class Exec>
Dynamics<Exec>::Dynamics(const Exec& exec, const EamPotential& potential, const Structure& start,
                         const DynamicsOptions& options)
    : state_(std::in_place, exec, potential, start, options,
             detail::md::AtomKinds(potential, start, [](auto kinds) { return kinds; })) {}

template <class Exec>
Thermo Dynamics<Exec>::advance(const Exec& exec, std::int64_t steps) {
  return state_->advance(exec, steps);
}

template <class Exec>
Structure Dynamics<Exec>::state(const Exec& exec) const {
  const auto& atoms = state_->system.atoms;
  Structure now = state_->without_motion();
  now.positions = atoms.x.to_host(exec);
  now.velocities = atoms.v.to_host(exec);
  return now;
}

template <class Exec>
EamStatus Dynamics<Exec>::status() const {
  return state_->system.status;
}

template <class Exec>
std::int64_t Dynamics<Exec>::list_builds() const {
  return state_->system.builds;
}

#define POTENTIA_DYNAMICS(Exec) template class Dynamics<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_DYNAMICS)

}  // namespace potentia
