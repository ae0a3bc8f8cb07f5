#include <potentia/md.hpp>

#include <potentia/core/buffer.hpp>
#include <potentia/md/kernels.hpp>

#include <algorithm>

namespace potentia {
namespace detail {

inline void check_run(const Structure& start, const DynamicsOptions& options) {
  const auto require = [](bool holds, const auto&... cause) {
    if (!holds) fail("potentia::Dynamics: ", cause...);
  };
  const auto in_range = [&](const char* name, double value, bool may_be_zero) {
    require(is_finite(value) && (value > 0 || (may_be_zero && value == 0)), name, " is ", value,
            may_be_zero ? ", expected zero or more" : ", expected more than zero");
  };
  in_range("dt", options.dt, false);
  in_range("the initial temperature", options.initial_temperature.value_or(0), true);
  in_range("the thermostat's temperature", options.thermostat.value_or(Langevin{}).temperature, true);
  in_range("the thermostat's damping time", options.thermostat.value_or(Langevin{}).damping, false);
  const std::size_t n = start.positions.size();
  require(start.types.size() == n, start.types.size(), " types for ", n, " positions");
  for (const auto* vectors : {&start.velocities, &start.momenta}) {
    require(vectors->empty() || vectors->size() == n, vectors->size(), " velocities or momenta for ", n, " positions");
    for (std::size_t i = 0; i < vectors->size(); ++i)
      require(is_finite((*vectors)[i]), "the velocity of atom ", i, " is not finite");
  }
  for (std::size_t i = 0; i < n; ++i)
    require(start.types[i] >= 0 && start.types[i] < static_cast<int>(start.type_names.size()), "the type of atom ", i,
            " is out of range");
}

template <class Exec>
struct DynamicsState {
  DynamicsOptions options;
  Cell cell;
  std::vector<std::string> type_names;
  Index count, step, builds = 0;
  bool failed = false;
  EamTotals totals;
  EamStatus status;
  Eam<Exec> eam;
  NeighborList<Exec> list;
  Buffer<Exec, Vec3> x{"potentia::md::positions"};
  Buffer<Exec, Vec3> v{"potentia::md::velocities"};
  Buffer<Exec, Vec3> f{"potentia::md::forces"};
  Buffer<Exec, int> types{"potentia::md::types"};
  Buffer<Exec, double> per_inertia{"potentia::md::inverse_masses"};
  Buffer<Exec, Index> runaway{"potentia::md::runaway"};

  DynamicsState(const Exec& exec, const EamPotential& potential, const Structure& start, const DynamicsOptions& given)
      : options(given),
        cell(start.cell),
        type_names(start.type_names),
        count(static_cast<Index>(start.positions.size())),
        step(start.step),
        eam(exec, potential, start.type_names, options.precision),
        list(start.cell, potential.cutoff, options.skin) {
    check_run(start, options);
    std::vector<double> masses, responses;
    for (const std::string& name : type_names) {
      const auto element = std::find_if(potential.elements.begin(), potential.elements.end(),
                                        [&](const EamElement& candidate) { return candidate.name == name; });
      masses.push_back(name.empty() ? 1 : element->mass);
      if (!(is_finite(masses.back()) && masses.back() > 0))
        fail("potentia::Dynamics: the potential gives ", name, " the mass ", masses.back());
      responses.push_back(1 / (ev_per_mass_speed2 * masses.back()));
    }
    per_inertia.assign(exec, responses);
    types.assign(exec, start.types);
    x.assign(exec, start.positions);
    f.resize(exec, count);
    runaway.fill(exec, 1, INT64_MAX);
    set_velocities(exec, start, masses);
    builds += list.update(exec, as_rows(x));
    find_forces(exec, true);
  }

  Array<double**> as_rows(const Buffer<Exec, Vec3>& buffer) const { return row_major(flat(buffer).data(), count, 3); }
  Span<double> flat(const Buffer<Exec, Vec3>& buffer) const {
    return Span<double>(reinterpret_cast<double*>(buffer.data()), 3 * count);
  }
  Atoms atoms() const { return {flat(x), flat(v), flat(f), *types, *per_inertia}; }
  double freedoms() const { return 3 * static_cast<double>(count) - 3; }

  void set_velocities(const Exec& exec, const Structure& start, const std::vector<double>& masses) {
    if (options.initial_temperature && count > 1) {
      v.resize(exec, count);
      const auto sum = reduce<DrawVelocities::Total>("potentia::md::draw_velocities", exec, count,
                                                     DrawVelocities{atoms(), Noise(options.seed, -1)});
      const Vec3 drift = scaled({sum[0], sum[1], sum[2]}, 1 / sum[3]);
      const double twice_kinetic = sum[4] - sum[3] * dot(drift, drift);
      const double scale = std::sqrt(freedoms() * boltzmann * *options.initial_temperature / twice_kinetic);
      for_each("potentia::md::rescale_velocities", exec, count,
               RescaleVelocities{flat(v), {drift[0], drift[1], drift[2]}, scale});
    } else if (options.initial_temperature || (start.velocities.empty() && start.momenta.empty())) {
      v.fill(exec, count, Vec3{});
    } else if (!start.velocities.empty()) {
      v.assign(exec, start.velocities);
    } else {
      std::vector<Vec3> velocities(count);
      for (Index i = 0; i < count; ++i) velocities[i] = scaled(start.momenta[i], 1 / masses[start.types[i]]);
      v.assign(exec, velocities);
    }
  }

  void find_forces(const Exec& exec, bool with_totals) {
    typename Eam<Exec>::Outputs outputs;
    outputs.forces = as_rows(f);
    outputs.energy = outputs.virial = with_totals;
    totals = eam.compute(exec, as_rows(x), *types, list.neighbors(), outputs);
    if (with_totals && !status.atom_past_table) status = eam.check(exec);
  }

  double longest_move() const { return eam.cutoff() / 2; }

  void stop_if_runaway(const Exec& exec, Index first_step) const {
    const Index code = runaway.to_host(exec)[0];
    if (code == INT64_MAX) return;
    fail("the run blew up at step ", first_step + (code >> Move::atom_bits), ": atom ", code & INT32_MAX,
         " (counted from 0) would move over ", longest_move(),
         " angstrom, or its force is not finite. Look for overlapping atoms, or shorten the time step");
  }

  void take_steps(const Exec& exec, Index steps) {
    const Langevin bath = options.thermostat.value_or(Langevin{});
    const double retained = options.thermostat ? std::exp(-options.dt / bath.damping) : 1;
    const Index first_step = step;
    for (Index i = 1; i <= steps; ++i) {
      ++step;
      for_each("potentia::md::move", exec, 3 * count,
               Move{atoms(), i == 1 ? options.dt / 2 : options.dt, options.dt, longest_move(), retained,
                    boltzmann * bath.temperature, Noise(options.seed, step), i, *runaway});
      bool built = false;
      try {
        built = list.update(exec, as_rows(x));
        find_forces(exec, i == steps);
      } catch (const Error& error) {
        stop_if_runaway(exec, first_step);
        fail("the run blew up at step ", step, ": ", cause_of(error));
      }
      builds += built;
      // A runaway atom stays where it was, so looking now and then is enough.
      if (i % 32 == 0 || i == steps) stop_if_runaway(exec, first_step);
    }
  }
};

}  // namespace detail

template <class Exec>
Dynamics<Exec>::Dynamics(const Exec& exec, const EamPotential& potential, const Structure& start,
                         const DynamicsOptions& options)
    : state_(std::in_place, exec, potential, start, options) {}

template <class Exec>
Thermo Dynamics<Exec>::advance(const Exec& exec, std::int64_t steps) {
  using namespace detail;
  auto& s = *state_;
  if (steps < 0 || steps > INT32_MAX)
    fail("potentia::Dynamics::advance: steps is ", steps, ", expected 0 to ", INT32_MAX);
  if (s.failed) fail("potentia::Dynamics::advance: the run has blown up");
  s.failed = true;
  s.take_steps(exec, steps);
  s.failed = false;
  const double twice_kinetic = reduce<Sums<double, 1>>("potentia::md::kick", exec, 3 * s.count,
                                                       Kick{s.atoms(), steps > 0 ? s.options.dt / 2 : 0})[0];
  const double volume = std::abs(determinant(s.cell.vectors));
  const double trace = s.totals.virial[0] + s.totals.virial[1] + s.totals.virial[2];
  return {s.step, s.totals.energy, twice_kinetic / 2, s.count > 1 ? twice_kinetic / (s.freedoms() * boltzmann) : 0,
          volume > 0 ? (twice_kinetic + trace) / (3 * volume) * bar_per_ev_density : NAN};
}

template <class Exec>
Structure Dynamics<Exec>::state(const Exec& exec) const {
  const auto& s = *state_;
  return {s.cell, s.type_names, s.types.to_host(exec), s.x.to_host(exec), s.v.to_host(exec), {}, s.step};
}

template <class Exec>
EamStatus Dynamics<Exec>::status() const {
  return state_->status;
}

template <class Exec>
std::int64_t Dynamics<Exec>::list_builds() const {
  return state_->builds;
}

#define POTENTIA_DYNAMICS(Exec) template class Dynamics<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_DYNAMICS)

}  // namespace potentia
