// What md and relax share on the side that knows Kokkos.
#pragma once

#include <cli/memory.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>
#include <cli/state_writer.hpp>
#include <potentia/md/units.hpp>
#include <potentia/neighbors/limits.hpp>
#include <potentia/relax.hpp>

#include <nlohmann/json.hpp>

#ifdef POTENTIA_HAS_MPI
#include <potentia/mpi.hpp>
#endif

namespace potentia::cli::runs {

using Exec = Kokkos::DefaultExecutionSpace;

/// A Dynamics or a Relaxation, by the options' type, on all the ranks that there are.
template <class Options>
auto start(const RunArguments& arguments, const EamSystem& system, const Options& options) {
  constexpr bool is_md = std::is_same_v<Options, DynamicsOptions>;
  std::optional<std::conditional_t<is_md, Dynamics<Exec>, Relaxation<Exec>>> run;
  blame(arguments.structure, [&] {
    const Structure share = own_share(system.structure, arguments.replicate);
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
inline std::int64_t slice_of(std::int64_t atoms) {
  const std::int64_t atom_steps = (detail::on_host<Exec> ? 1000000 : 400000000) / std::min(ranks::count(), 2);
  return std::clamp<std::int64_t>(atom_steps / (atoms / ranks::count() + 1), 1, 1000);
}

/// `driver_bytes` are what the driver keeps for each atom.
inline void refuse_oversized(const EamSystem& system, std::int64_t atoms, double skin, double driver_bytes) {
  const Structure& start = system.structure;
  const double neighbors = detail::neighbors::mean_neighbors(
      start.cell, static_cast<std::int64_t>(start.positions.size()), system.potential.cutoff + skin);
  if (!(neighbors <= detail::neighbors::most_neighbors)) return;  // the list refuses this with a better reason
  const double own = static_cast<double>(atoms) / ranks::count();
  // A device has a full list. The host has a half list, and fills what that leaves of its pair cache.
  const double for_pairs =
      detail::on_host<Exec> ? std::max(2 * neighbors, std::min(5 * neighbors, 750.0)) : 4 * neighbors;
  require_memory(detail::concatenate(atoms, " atoms"), own * (276 + driver_bytes + for_pairs), own * 28,
                 ranks::count_on_this_node());
}

/// With the names, units and signs under which ASE reads them. Virials are as in `potentia eam`.
inline detail::io::FrameResults frame_results(const EamResults& found, double volume,
                                              const std::vector<std::string>& columns) {
  const auto is_wanted = [&](const char* name) { return std::count(columns.begin(), columns.end(), name) > 0; };
  const auto flat = [](const auto& rows, std::initializer_list<int> order, double factor) {
    std::vector<double> values;
    for (const auto& row : rows)
      for (const int k : order) values.push_back(factor * row[k]);
    return values;
  };
  detail::io::FrameResults results{{{"energy", 1, {found.totals.energy}}}, {}};
  if (volume > 0)
    results.keys.push_back(
        {"stress", 9,
         flat(std::array<detail::md::Virial, 1>{found.totals.virial}, {0, 3, 4, 3, 1, 5, 4, 5, 2}, -1 / volume)});
  if (is_wanted("forces")) results.columns.push_back({"forces", 3, flat(found.forces, {0, 1, 2}, 1)});
  if (is_wanted("energies")) results.columns.push_back({"energies", 1, found.energies});
  if (is_wanted("stresses"))
    results.columns.push_back({"stresses", 6, flat(found.virials, {0, 1, 2, 5, 4, 3}, -1 / volume)});
  if (is_wanted("virials")) results.columns.push_back({"virials", 6, flat(found.virials, {0, 1, 2, 3, 4, 5}, 1)});
  return results;
}

template <class Run>
Snapshot snapshot_of(Run& run, const RunArguments& arguments) {
  Snapshot snapshot{run.state(Exec()), {}};
  if (!arguments.columns.empty())
    snapshot.results =
        frame_results(run.results(Exec()), detail::md::volume_of(snapshot.share.cell), arguments.columns);
  return snapshot;
}

/// Null for a cell without a volume.
inline Json json_stress(const std::array<double, 6>& stress) { return std::isnan(stress[0]) ? Json() : Json(stress); }

}  // namespace potentia::cli::runs
