// What md and relax share on the side that knows Kokkos.
#pragma once

#include <cli/final_state.hpp>
#include <cli/inputs.hpp>
#include <cli/memory.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>
#include <potentia/md/units.hpp>
#include <potentia/neighbors/limits.hpp>
#include <potentia/relax.hpp>
#include <setup/force_fields.hpp>

#include <nlohmann/json.hpp>

#ifdef POTENTIA_HAS_MPI
#include <potentia/mpi.hpp>
#endif

namespace potentia::cli::runs {

using Exec = Kokkos::DefaultExecutionSpace;

/// A Dynamics or a Relaxation, by the options' type, on all the ranks that there are.
template <class Options>
auto start(const RunArguments& arguments, RunStart& from, const Options& options) {
  constexpr bool is_md = std::is_same_v<Options, DynamicsOptions>;
  std::optional<std::conditional_t<is_md, Dynamics<Exec>, Relaxation<Exec>>> run;
  const LoadedSystem& system = from.system;
  const Structure share = from.take_share();
  blame(from.is_resumed ? checkpoint_path(arguments) : arguments.structure, [&] {
#ifdef POTENTIA_HAS_MPI
    using Divided = std::conditional_t<is_md, mpi::Dynamics<Exec>, mpi::Relaxation<Exec>>;
    if (ranks::count() > 1) run.emplace(Divided(MPI_COMM_WORLD, Exec(), system.potential, share, options));
#endif
    if (!run) run.emplace(Exec(), system.potential, share, options);
  });
  return std::move(*run);
}

/// Steps between looks for a signal: under a second's worth, and half that where a launcher will not wait for long.
/// It depends on no clock, since it affects rounding.
inline std::int64_t slice_of(const RunStart& start) {
  const std::int64_t work = start.atoms / ranks::count() * setup::costs_of(start.system.potential).step;
  const std::int64_t atom_steps = (detail::on_host<Exec> ? 1000000 : 400000000) / std::min(ranks::count(), 2);
  return std::clamp<std::int64_t>(atom_steps / (work + 1), 1, 1000);
}

/// The atoms in one part of --frame all. They keep all threads or the GPU busy, and an interruption loses little.
inline std::int64_t part_atoms() {
  constexpr std::int64_t per_thread = 1 << 15, most = 1 << 20;
  return detail::on_host<Exec> ? std::min(per_thread * Exec().concurrency(), most) : most;
}

/// For copies of the start with so many atoms in all. `driver_bytes` are what the driver keeps for each atom.
inline void refuse_oversized(const RunArguments& arguments, const Structure& start, const setup::Potential& potential,
                             std::int64_t atoms, double driver_bytes) {
  const setup::PotentialCosts costs = setup::costs_of(potential);
  const double neighbors = detail::neighbors::mean_neighbors(
      start.cell, static_cast<std::int64_t>(start.positions.size()), costs.cutoff + arguments.skin);
  if (!(neighbors <= detail::neighbors::most_neighbors)) return;  // the list refuses this with a better reason
  const double own = static_cast<double>(atoms) / ranks::count();
  // With a half list, the host fills what that leaves of its pair cache.
  const double for_pairs = detail::on_host<Exec> && !costs.lists_pairs_twice
                               ? std::max(2 * neighbors, std::min(5 * neighbors, 750.0))
                               : 4 * neighbors;
  // The host has the atoms' types and positions at the start. While it writes them, it has their velocities too, and
  // any results, which the kernels' memory also holds.
  const bool writes = !arguments.final_state.empty() || !arguments.trajectory.empty();
  const bool has_results = writes && !arguments.columns.empty();
  require_memory(detail::concatenate(atoms, " atoms"), own * (276 + driver_bytes + for_pairs + (has_results ? 56 : 0)),
                 own * (has_results ? 132
                        : writes    ? 52
                                    : 28),
                 ranks::memory_groups_on_this_node());
}

/// With the names, units and signs under which ASE reads them. Virials are as in `potentia eam`.
inline detail::io::FrameResults frame_results(ForceResults results, double volume,
                                              const std::vector<std::string>& wanted) {
  const auto found = std::make_shared<const ForceResults>(std::move(results));
  detail::io::FrameResults frame{{{"energy", {found->totals.energy}}}, {}};
  if (volume > 0) {
    frame.keys.push_back({"stress", {}});
    for (const int k : {0, 3, 4, 3, 1, 5, 4, 5, 2})
      frame.keys.back().values.push_back(-1 / volume * found->totals.virial[k]);
  }
  const auto add = [&](const char* name, int width, const std::function<double(std::size_t, int)>& value) {
    if (std::count(wanted.begin(), wanted.end(), name) > 0) frame.columns.push_back({name, width, value});
  };
  add("forces", 3, [=](std::size_t atom, int k) { return found->forces[atom][k]; });
  add("energies", 1, [=](std::size_t atom, int) { return found->energies[atom]; });
  // ASE has yz xz xy where a virial has xy xz yz.
  add("stresses", 6, [=](std::size_t atom, int k) { return -1 / volume * found->virials[atom][k < 3 ? k : 8 - k]; });
  add("virials", 6, [=](std::size_t atom, int k) { return found->virials[atom][k]; });
  return frame;
}

template <class Run>
Snapshot snapshot_of(Run& run, const RunArguments& arguments) {
  Snapshot snapshot{run.state(Exec()), {}};
  if (!arguments.columns.empty())
    snapshot.results =
        frame_results(run.results(Exec()), detail::md::volume_of(snapshot.share.cell), arguments.columns);
  return snapshot;
}

/// With the keys that md and relax share. `error` is empty if the run has come to its end.
inline void print_results(const RunArguments& arguments, const RunStart& start, std::int64_t resumed_at,
                          const std::string& error, const Json& own) {
  Json all{{"n", start.atoms},
           {"style", start.system.style},
           {"precision", start.system.precision_name()},
           {"ranks", ranks::count()}};
  all.update(own);
  if (arguments.resume) all["resumed_at"] = start.is_resumed ? Json(resumed_at) : Json();
  if (!error.empty()) all["error"] = error;
  print_json(with_frame(std::move(all), start.system));
}

/// Null for a cell without a volume.
inline Json json_stress(const std::array<double, 6>& stress) { return std::isnan(stress[0]) ? Json() : Json(stress); }

}  // namespace potentia::cli::runs
