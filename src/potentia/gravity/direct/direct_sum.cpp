// The steps of a direct sum: order, pack, sum over tiles, collect.
#include <potentia/gravity/direct/direct_sum.hpp>

#include <potentia/gravity/direct/tile_sum.hpp>

namespace potentia::detail::gravity {
namespace {

template <class Exec>
Span<const Tile> measure_tiles(const Exec& exec, const Bodies& bodies, const Order& order, Buffer<Exec, Tile>& to) {
  using Kernel = MeasureTiles<Exec>;
  constexpr int tile_size = TeamShape<Exec, with_potential, true>::targets;
  to.resize(exec, ceil_div(order.count, tile_size));
  for_each_team<1, Kernel::lanes>("potentia::gravity::tiles", exec, to.size(), Kernel{bodies, order, tile_size, *to});
  return *to;
}

}  // namespace

/// The arguments for the particles that have mass, as sources.
template <class Exec>
SumArguments DirectSum<Exec>::prepare(const Exec& exec, const Request& request, bool tiled) {
  if (!(packed_for_ == request.stamp) || packed_in_tiles_ != tiled) {
    const Bodies& sources = request.sources.bodies;
    const InputSummary& found = request.sources.summary;
    packed_for_ = {};
    source_order_ = tiled ? source_ordering_.along_curve(exec, sources, found.box)
                          : source_ordering_.massive_only(exec, sources, found.massive);
    source_order_.count = found.massive;
    for_each("potentia::gravity::pack", exec, found.massive,
             PackSources{sources, source_order_, packed_.resize(exec, found.massive)});
    if (tiled) measure_tiles(exec, sources, source_order_, source_tiles_);
    packed_for_ = request.stamp;
    packed_in_tiles_ = tiled;
  }
  SumArguments a{};
  a.source_order = source_order_;
  a.sources = *packed_;
  a.source_tiles = *source_tiles_;
  a.targets = request.targets.bodies;
  a.targets_are_sources = request.kind != TargetKind::separate;
  a.fast = options_.method == GravityMethod::direct && options_.precision == GravityPrecision::fast;
  a.coincident = coincident_.fill(exec, 1, 0);
  return a;
}

/// Splits the sources into shares until the machine is full, within 64 bytes of partial sums per target or a few
/// megabytes in all. Returns their number.
template <class Exec>
template <class Law, int Components, bool Tiled>
Index DirectSum<Exec>::launch(const Exec& exec, SumArguments a) {
  using Kernel = TileSum<Exec, Law, Components, Tiled>;
  using Shape = typename Kernel::Shape;
  constexpr Index wanted_teams = on_host<Exec> ? 256 : Tiled ? 32768 : 4096;
  const Index targets = a.target_order.count;
  const Index tiles = ceil_div(targets, Shape::targets);
  if (tiles == 0) return 0;
  a.shares = lesser(ceil_div(wanted_teams, tiles), ceil_div(length(a.sources), Shape::sources));
  if (!a.energy) a.shares = lesser(a.shares, greater<Index>(8 * targets, 1 << 21) / (Components * targets));
  const Index teams = tiles * a.shares;
  a.partial = partial_.resize(exec, a.energy ? teams : a.shares * Components * targets);

  // A launch takes under a second, and gives each of a host's threads the same number of teams.
  const Index threads = on_host<Exec> ? exec.concurrency() : 1, fewest = on_host<Exec> ? 4 * threads : wanted_teams / 4;
  const double pairs_per_report = on_host<Exec> ? 1e8 * static_cast<double>(threads) : 4e12;
  const double pairs = static_cast<double>(targets) * static_cast<double>(length(a.sources));
  const Index launches = options_.progress ? 1 + static_cast<Index>(pairs / pairs_per_report) : 1;
  const Index per_launch = greater(ceil_div(teams, launches * threads) * threads, fewest);
  for (a.first_team = 0; a.first_team < teams; a.first_team += per_launch) {
    if (a.first_team > 0) {
      wait_for(exec);
      options_.progress(static_cast<double>(a.first_team) / static_cast<double>(teams));
    }
    for_each_team<Shape::threads, 1, Kernel::resident>("potentia::gravity::sum", exec,
                                                       lesser(per_launch, teams - a.first_team), Kernel{a},
                                                       scratch_bytes<typename Kernel::Scratch>);
  }
  return a.shares;
}

template <class Exec>
template <int Components, bool Tiled>
Index DirectSum<Exec>::sum(const Exec& exec, const SumArguments& a) {
  return a.targets.spline ? launch<Spline, Components, Tiled>(exec, a) : launch<Plummer, Components, Tiled>(exec, a);
}

template <class Exec>
template <int Components>
void DirectSum<Exec>::sum_field(const Exec& exec, const SumArguments& a, bool tiled, const Output& out) {
  using Collect = CollectField<Exec, Components>;
  const Index shares = tiled ? sum<Components, true>(exec, a) : sum<Components, false>(exec, a);
  for_each_team<Collect::threads, Collect::lanes>(
      "potentia::gravity::collect", exec, ceil_div(a.target_order.count, Collect::threads * Collect::per_thread),
      Collect{*partial_, a.target_order, shares, out});
}

template <class Exec>
void DirectSum<Exec>::field(const Exec& exec, const Request& request) {
  const ProfilingRegion region("potentia::gravity::direct_sum");
  constexpr Index fewest_tiled_targets = on_host<Exec> ? 512 : 4096;
  const Index n = request.targets.bodies.count();
  const bool can_sort = greater(n, request.sources.bodies.count()) <= INT32_MAX;
  const bool tiled = can_sort && n >= fewest_tiled_targets;
  SumArguments a = prepare(exec, request, tiled);
  counts_per_pair_ = 1;
  a.target_order = {{}, n};
  if (tiled) {
    a.target_order = request.kind == TargetKind::all
                         ? Order{a.source_order.items, n}
                         : target_ordering_.along_curve(exec, a.targets, request.targets.summary.box);
    a.target_tiles = measure_tiles(exec, a.targets, a.target_order, target_tiles_);
  }
  const int components = request.out.components();
  if (components == with_jerk) sum_field<with_jerk>(exec, a, tiled, request.out);
  if (components == with_acceleration) sum_field<with_acceleration>(exec, a, tiled, request.out);
  if (components == with_potential) sum_field<with_potential>(exec, a, tiled, request.out);
}

template <class Exec>
double DirectSum<Exec>::pair_sum(const Exec& exec, const Request& request) {
  const ProfilingRegion region("potentia::gravity::direct_sum");
  SumArguments a = prepare(exec, request, true);
  counts_per_pair_ = 2;
  a.target_order = a.source_order;
  a.target_tiles = a.source_tiles;
  a.energy = true;
  const Index teams = sum<with_potential, true>(exec, a) * source_tiles_.size();
  return reduce<Sums<double, 1>>("potentia::gravity::collect", exec, teams, CollectEnergy{*partial_})[0];
}

template <class Exec>
Index DirectSum<Exec>::coincident_pairs(const Exec& exec) const {
  const auto counts = coincident_.to_host(exec);
  return counts.empty() ? 0 : static_cast<Index>(counts[0]) / counts_per_pair_;
}

#define POTENTIA_DIRECT_SUM(Exec) template class DirectSum<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_DIRECT_SUM)

}  // namespace potentia::detail::gravity
