// EAM forces on a divided system. On a device, each exchange overlaps the work on the interior atoms.
#include <potentia/mpi.hpp>

#include <potentia/eam/stages.hpp>
#include <potentia/mpi/domain.hpp>

namespace potentia {
namespace detail::mpi {

using eam::AtomRange;
using eam::EamStages;
using md::Integrator;

/// What the ranks tell each other on every step.
struct StepReport {
  Displacements moved;
  bool failed = false;
  void merge(const StepReport& other) {
    moved.merge(other.moved);
    failed |= other.failed;
  }
};

struct SharedTotals {
  Sums<double, 7> sums;
  FirstRow past_table;
  void merge(const SharedTotals& other) {
    sums.merge(other.sums);
    past_table.merge(other.past_table);
  }
};

/// The same for potentials that give the same forces.
inline std::string fingerprint(const EamPotential& potential) {
  std::string text = concatenate(std::hexfloat, potential.dr, potential.drho, potential.rho_max);
  for (const EamElement& element : potential.elements) {
    text += concatenate(' ', element.name, ' ', hash_of(element.embedding));
    for (const auto* tables : {&element.density, &element.pair, &element.dipole, &element.quadrupole})
      for (const std::vector<double>& table : *tables) text += concatenate(' ', hash_of(table));
  }
  return text;
}

template <class Exec>
class DividedSystem {
 public:
  using Outputs = typename Eam<Exec>::Outputs;

  DividedSystem(const Exec& exec, const EamPotential& potential, const Structure& share, EamPrecision precision,
                double skin, Communicator& comm)
      : comm_(comm),
        skin_(skin),
        eam_(exec, potential, share.type_names, precision),
        list_(share.cell, potential.cutoff, skin),
        domain(exec, comm, share, agreed_range(potential, share, precision), eam_.exchange_width(), atoms),
        total(domain.total()) {}

  template <class Value>
  Value merged(const Value& value) {
    return comm_.merged(value);
  }

  void find_forces(const Exec& exec, bool with_totals) {
    const bool fresh = update_list(exec);
    Outputs outputs;
    outputs.forces = atoms.rows(atoms.f);
    run_passes(exec, outputs, with_totals, fresh);
  }

  /// Returns whether the atoms were regrouped, which leaves the ghosts' positions fresh.
  bool update_list(const Exec& exec) {
    if (builds > 0) {
      const StepReport report = comm_.merged_unchecked(StepReport{domain.displacements(exec), comm_.has_failed()});
      if (report.failed) comm_.agree();
      if (report.moved.fit_in(skin_)) return false;
    }
    comm_.together([&] {
      domain.regroup(exec);
      list_.set_cell(domain.local_cell());
      naming_atoms(exec, [&] { list_.update(exec, atoms.rows(atoms.x), atoms.count); });
    });
    ++builds;
    return true;
  }

  /// Without totals, an error waits for the next step's report.
  void run_passes(const Exec& exec, Outputs outputs, bool with_totals, bool fresh) {
    outputs.energy = outputs.virial = with_totals;
    EamStages<Exec> stages{eam_};
    constexpr bool overlaps = EamStages<Exec>::takes_ranges;
    const AtomRange interior{0, overlaps ? domain.interior() : 0}, boundary{interior.end, atoms.count};
    if (!fresh) domain.start_positions(exec);
    comm_.attempt([&] {
      stages.begin(atoms.rows(atoms.x), *atoms.types, list_.neighbors(), atoms.ids.data());
      stages.expect(outputs);
      stages.copy(exec, {0, atoms.count});
      if (overlaps) stages.densities(exec, interior);
    });
    if (!fresh) domain.finish(exec);
    comm_.attempt([&] {
      stages.copy(exec, {atoms.count, atoms.x.size()});
      stages.densities(exec, boundary);
    });
    domain.start_embedded(exec, eam_);
    if (overlaps) comm_.attempt([&] { stages.forces(exec, interior, outputs); });
    domain.finish(exec);
    comm_.attempt([&] {
      domain.unpack_embedded(exec, eam_);
      stages.forces(exec, boundary, outputs);
    });
    if (with_totals) share_totals(exec, outputs);
  }

 private:
  double agreed_range(const EamPotential& potential, const Structure& share, EamPrecision precision) {
    std::ostringstream text;
    text << std::hexfloat << joined(share.type_names) << ' ' << share.step << ' ' << potential.cutoff << skin_;
    for (int c = 0; c < 3; ++c) text << share.cell.periodic[c];
    for (const Vec3& vector : share.cell.vectors) text << vector[0] << vector[1] << vector[2];
    comm_.require_same("Dynamics", "the cell, the type names, the step, the cutoff or the skin", text.str());
    comm_.require_same("Dynamics", "the potential or the precision",
                       concatenate(fingerprint(potential), ' ', precision == EamPrecision::mixed));
    return potential.cutoff + skin_;
  }

  /// The list's errors name atoms by their places on this rank. This gives them their numbers in the whole system.
  template <class Work>
  void naming_atoms(const Exec& exec, const Work& work) {
    try {
      work();
    } catch (const AtomError& error) {
      throw error.renumbered(atoms.ids.to_host(exec)[error.atom()]);
    }
  }

  void share_totals(const Exec& exec, const Outputs& outputs) {
    SharedTotals own;
    comm_.attempt([&] {
      const EamTotals part = EamStages<Exec>{eam_}.collect(exec, outputs);
      own.sums[0] = part.energy;
      std::copy(part.virial.begin(), part.virial.end(), &own.sums[1]);
      if (status.atom_past_table) return;
      if (const auto atom = eam_.check(exec).atom_past_table) own.past_table.note(*atom);
    });
    const SharedTotals all = merged(own);
    totals.energy = all.sums[0];
    std::copy_n(&all.sums[1], 6, totals.virial.begin());
    if (all.past_table.found()) status.atom_past_table = all.past_table.row;
  }

  Communicator& comm_;
  double skin_;
  Eam<Exec> eam_;
  NeighborList<Exec> list_;

 public:
  AtomArrays<Exec> atoms;
  Domain<Exec> domain;
  Index total, builds = 0;
  EamTotals totals;
  EamStatus status;
};

template <class Exec>
struct DividedDynamicsState {
  Communicator comm;
  std::optional<Integrator<Exec, DividedSystem<Exec>>> run;
  std::vector<Vec3> start;  // of the share, if it has fixed atoms
  explicit DividedDynamicsState(MPI_Comm given) : comm(given) {}
};

struct AtomResults {
  Vec3 force;
  double energy;
  std::array<double, 6> virial;
  Index id;
  int rank;
};

}  // namespace detail::mpi

namespace mpi {

template <class Exec>
EamResults evaluate_eam(MPI_Comm comm, const Exec& exec, const EamPotential& potential, const Structure& share,
                        EamPrecision precision) {
  using namespace detail;
  using namespace detail::mpi;
  Communicator ranks(comm);
  EamResults results;
  ranks.together([&] {
    DividedSystem<Exec> system(exec, potential, share, precision, 0, ranks);
    system.update_list(exec);
    const AtomArrays<Exec>& atoms = system.atoms;
    Buffer<Exec, double> energies("potentia::mpi::energies"), virials("potentia::mpi::virials");
    const typename Eam<Exec>::Outputs outputs{atoms.rows(atoms.f), energies.resize(exec, atoms.count),
                                              row_major(virials.resize(exec, 6 * atoms.count).data(), atoms.count, 6)};
    ranks.agree();
    system.run_passes(exec, outputs, true, true);
    results.totals = system.totals;
    results.status = system.status;

    const std::vector<Vec3> f = atoms.f.to_host(exec);
    const std::vector<double> e = energies.to_host(exec), w = virials.to_host(exec);
    const std::vector<Index> ids = atoms.ids.to_host(exec);
    std::vector<AtomResults> owned(atoms.count);
    for (Index i = 0; i < atoms.count; ++i) {
      owned[i] = {f[i], e[i], {}, ids[i], 0};
      std::copy_n(&w[6 * i], 6, owned[i].virial.begin());
    }
    for (const AtomResults& atom : system.domain.sent_home(std::move(owned))) {
      results.forces.push_back(atom.force);
      results.energies.push_back(atom.energy);
      results.virials.push_back(atom.virial);
    }
  });
  return results;
}

template <class Exec>
Dynamics<Exec>::Dynamics(MPI_Comm comm, const Exec& exec, const EamPotential& potential, const Structure& share,
                         const DynamicsOptions& options)
    : state_(std::in_place, comm) {
  auto& s = *state_;
  s.comm.together([&] {
    const Langevin bath = options.thermostat.value_or(Langevin{});
    s.comm.require_same(
        "Dynamics", "the options",
        detail::concatenate(std::hexfloat, options.dt, options.initial_temperature.value_or(-1),
                            options.thermostat.has_value(), bath.temperature, bath.damping, ' ', options.seed));
    s.comm.require_same("Dynamics", "the number of types", std::to_string(share.type_names.size()));
    const detail::md::AtomKinds kinds(potential, share, [&](const auto& own) { return s.comm.from_all_ranks(own); });
    s.run.emplace(exec, potential, share, options, kinds, s.comm);
    if (!share.fixed.empty()) s.start = share.positions;
  });
}

template <class Exec>
Thermo Dynamics<Exec>::advance(const Exec& exec, std::int64_t steps) {
  auto& s = *state_;
  Thermo thermo{};
  s.comm.together([&] {
    s.comm.require_same("Dynamics::advance", "the steps", std::to_string(steps));
    thermo = s.run->advance(exec, steps);
  });
  return thermo;
}

template <class Exec>
Structure Dynamics<Exec>::state(const Exec& exec) {
  auto& s = *state_;
  Structure now;
  s.comm.together([&] {
    now = s.run->without_motion();
    auto& domain = s.run->system.domain;
    for (const detail::mpi::AtomState& atom : domain.sent_home(domain.owned_atoms(exec))) {
      now.positions.push_back({atom.x[0], atom.x[1], atom.x[2]});
      now.velocities.push_back({atom.v[0], atom.v[1], atom.v[2]});
    }
    // Wrapping an atom into the cell and back changes its last bits.
    for (std::size_t i = 0; i < s.start.size(); ++i)
      for (int c = 0; c < 3; ++c)
        if (now.fixed[i][c]) now.positions[i][c] = s.start[i][c];
  });
  return now;
}

template <class Exec>
EamStatus Dynamics<Exec>::status() const {
  return state_->run->system.status;
}

template <class Exec>
std::int64_t Dynamics<Exec>::list_builds() const {
  return state_->run->system.builds;
}

#define POTENTIA_DIVIDED(Exec)                                                                                  \
  template EamResults evaluate_eam(MPI_Comm, const Exec&, const EamPotential&, const Structure&, EamPrecision); \
  template class Dynamics<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_DIVIDED)

}  // namespace mpi
}  // namespace potentia
