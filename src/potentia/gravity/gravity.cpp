// The steps of a sum: check, scale, order, sum over tiles, collect.
#include <potentia/gravity.hpp>

#include <potentia/gravity/tile_sum.hpp>

namespace potentia {
namespace detail::gravity {

enum class TargetKind { all, listed, separate };

template <class Exec>
struct GravityState {
  using Particles = typename Gravity<Exec>::Particles;
  using Field = typename Gravity<Exec>::Field;
  static constexpr int tile_size = TeamShape<Exec, with_potential, true>::targets;
  static constexpr Index fewest_tiled_targets = on_host<Exec> ? 512 : 4096;

  GravityOptions options;
  Scales scales{};
  Index counts_per_pair = 1;
  Ordering<Exec> source_ordering, target_ordering;
  Buffer<Exec, Body> packed{"potentia::gravity::sources"};
  Buffer<Exec, Tile> source_tiles{"potentia::gravity::source_tiles"};
  Buffer<Exec, Tile> target_tiles{"potentia::gravity::target_tiles"};
  Buffer<Exec, double> partial{"potentia::gravity::partial_sums"};
  Buffer<Exec, unsigned long long> coincident{"potentia::gravity::coincident"};

  /// The part that Particles and Targets have in common.
  template <class Given>
  Bodies points(const char* function, const Given& given, bool moving) const {
    const Index n = length(*given.position);
    require_shape(function, "position", *given.position, {n, 3});
    if (given.softening) require_shape(function, "softening", *given.softening, {n});
    if (moving && !given.velocity) fail("potentia::", function, ": the jerk needs velocities");
    if (given.velocity) require_shape(function, "velocity", *given.velocity, {n, 3});
    Bodies bodies;
    bodies.position = *given.position;
    bodies.softening = *given.softening;
    if (moving) bodies.velocity = *given.velocity;
    bodies.common_softening = options.softening;
    return bodies;
  }

  Bodies particles(const char* function, const Particles& given, bool moving) const {
    Bodies bodies = points(function, given, moving);
    require_shape(function, "mass", *given.mass, {bodies.count()});
    bodies.mass = *given.mass;
    return bodies;
  }

  static InputSummary check(const Exec& exec, const char* function, const char* noun, const Bodies& bodies) {
    const auto result = reduce<InputSummary>("potentia::gravity::survey", exec, bodies.count(), CheckBodies{bodies});
    constexpr const char* causes[] = {"mass is negative or not finite", "position is not finite",
                                      "velocity is not finite", "softening is negative or not finite",
                                      "index is out of range"};
    if (result.fault.found())
      fail("potentia::", function, ": ", noun, " ", result.fault.row / InputSummary::faults, ": its ",
           causes[result.fault.row % InputSummary::faults]);
    return result;
  }

  /// G times mass^masses speed^speeds / length^lengths.
  Factor factor(int masses, int lengths, int speeds = 0) const {
    int exponent = 0;
    const double mantissa = std::frexp(options.G, &exponent);
    return {mantissa, exponent + masses * scales.mass - lengths * scales.length + speeds * scales.speed};
  }

  static Span<const Tile> measure(const Exec& exec, const Bodies& bodies, const Order& order, Buffer<Exec, Tile>& to) {
    using Kernel = MeasureTiles<Exec>;
    to.resize(exec, ceil_div(order.count, tile_size));
    for_each_team<1, Kernel::lanes>("potentia::gravity::tiles", exec, to.size(), Kernel{bodies, order, tile_size, *to});
    return *to;
  }

  /// The arguments for the particles that have mass, as sources.
  SumArguments prepare(const Exec& exec, const Bodies& sources, const InputSummary& found, bool tiled) {
    SumArguments a{};
    a.source_order = tiled ? source_ordering.along_curve(exec, sources, found.box)
                           : source_ordering.massive_only(exec, sources, found.massive);
    a.source_order.count = found.massive;
    a.sources = packed.resize(exec, found.massive);
    for_each("potentia::gravity::pack", exec, found.massive, PackSources{sources, a.source_order, *packed});
    if (tiled) a.source_tiles = measure(exec, sources, a.source_order, source_tiles);
    a.fast = options.precision == GravityPrecision::fast;
    a.coincident = coincident.fill(exec, 1, 0);
    return a;
  }

  /// Splits the sources into shares until the machine is full, within 64 bytes of partial sums per target or a few
  /// megabytes in all. Returns their number.
  template <int Components, bool Tiled>
  Index sum(const Exec& exec, SumArguments a) {
    using Kernel = TileSum<Exec, Components, Tiled>;
    using Shape = typename Kernel::Shape;
    constexpr Index wanted_teams = on_host<Exec> ? 256 : Tiled ? 32768 : 4096;
    const Index targets = a.target_order.count;
    const Index tiles = ceil_div(targets, Shape::targets);
    if (tiles == 0) return 0;
    a.shares = lesser(ceil_div(wanted_teams, tiles), ceil_div(length(a.sources), Shape::sources));
    if (!a.energy) a.shares = lesser(a.shares, greater<Index>(8 * targets, 1 << 21) / (Components * targets));
    const Index teams = tiles * a.shares;
    a.partial = partial.resize(exec, a.energy ? teams : a.shares * Components * targets);

    constexpr double pairs_per_report = on_host<Exec> ? 4e9 : 4e12;
    const double pairs = static_cast<double>(targets) * static_cast<double>(length(a.sources));
    const Index launches = options.progress ? 1 + static_cast<Index>(pairs / pairs_per_report) : 1;
    const Index per_launch = greater(ceil_div(teams, launches), lesser(teams, wanted_teams / 4));
    for (a.first_team = 0; a.first_team < teams; a.first_team += per_launch) {
      if (a.first_team > 0) {
        wait_for(exec);
        options.progress(static_cast<double>(a.first_team) / static_cast<double>(teams));
      }
      for_each_team<Shape::threads, 1, Kernel::resident>("potentia::gravity::sum", exec,
                                                         lesser(per_launch, teams - a.first_team), Kernel{a},
                                                         scratch_bytes<typename Kernel::Scratch>);
    }
    return a.shares;
  }

  template <int Components>
  void sum_field(const Exec& exec, const SumArguments& a, bool tiled, const Field& out) {
    using Collect = CollectField<Exec, Components>;
    const Index shares = tiled ? sum<Components, true>(exec, a) : sum<Components, false>(exec, a);
    for_each_team<Collect::threads, Collect::lanes>(
        "potentia::gravity::collect", exec, ceil_div(a.target_order.count, Collect::threads * Collect::per_thread),
        Collect{*partial,
                a.target_order,
                shares,
                {factor(1, 1), factor(1, 2), factor(1, 3, 1)},
                *out.potential,
                *out.acceleration,
                *out.jerk});
  }

  void field(const Exec& exec, const char* function, Bodies sources, Bodies targets, TargetKind kind,
             const Field& out) {
    const Index n = targets.count();
    if (out.potential) require_shape(function, "potential", *out.potential, {n});
    if (out.acceleration) require_shape(function, "acceleration", *out.acceleration, {n, 3});
    if (out.jerk) require_shape(function, "jerk", *out.jerk, {n, 3});
    const InputSummary of_sources = check(exec, function, "particle", sources);
    const InputSummary of_targets = kind == TargetKind::all ? of_sources : check(exec, function, "target", targets);
    InputSummary both = of_sources;
    both.merge(of_targets);
    scales = both.scales();
    sources.scale(scales);
    targets.scale(scales);

    const bool tiled = n >= fewest_tiled_targets;
    SumArguments a = prepare(exec, sources, of_sources, tiled);
    counts_per_pair = 1;
    a.targets = targets;
    a.targets_are_sources = kind != TargetKind::separate;
    a.target_order = {{}, n};
    if (tiled) {
      a.target_order = kind == TargetKind::all ? Order{a.source_order.keys, n}
                                               : target_ordering.along_curve(exec, targets, of_targets.box);
      a.target_tiles = measure(exec, targets, a.target_order, target_tiles);
    }
    if (out.jerk)
      sum_field<with_jerk>(exec, a, tiled, out);
    else if (out.acceleration)
      sum_field<with_acceleration>(exec, a, tiled, out);
    else if (out.potential)
      sum_field<with_potential>(exec, a, tiled, out);
  }

  double energy(const Exec& exec, const Particles& given) {
    const char* function = "Gravity::energy";
    Bodies bodies = particles(function, given, false);
    const InputSummary found = check(exec, function, "particle", bodies);
    scales = found.scales();
    bodies.scale(scales);
    SumArguments a = prepare(exec, bodies, found, true);
    counts_per_pair = 2;
    a.targets = bodies;
    a.target_order = a.source_order;
    a.target_tiles = a.source_tiles;
    a.targets_are_sources = a.energy = true;
    const Index teams = sum<with_potential, true>(exec, a) * source_tiles.size();
    const auto total = reduce<Sums<double, 1>>("potentia::gravity::collect", exec, teams, CollectEnergy{*partial});
    return factor(2, 1).times(-total[0]);
  }
};

}  // namespace detail::gravity

template <class Exec>
Gravity<Exec>::Gravity(const GravityOptions& options) : state_(std::in_place) {
  if (!detail::is_finite(options.G)) detail::fail("potentia::Gravity: G is ", options.G, ", expected a finite number");
  if (!detail::is_finite(options.softening) || options.softening < 0)
    detail::fail("potentia::Gravity: the softening is ", options.softening, ", expected a finite length");
  state_->options = options;
}

template <class Exec>
double Gravity<Exec>::energy(const Exec& exec, const Particles& particles) {
  return state_->energy(exec, particles);
}

template <class Exec>
void Gravity<Exec>::field(const Exec& exec, const Particles& particles, const Field& out) {
  const char* function = "Gravity::field";
  const auto bodies = state_->particles(function, particles, bool(out.jerk));
  state_->field(exec, function, bodies, bodies, detail::gravity::TargetKind::all, out);
}

template <class Exec>
void Gravity<Exec>::field_on(const Exec& exec, const Particles& particles, ViewRef<Exec, const int*> indices,
                             const Field& out) {
  const char* function = "Gravity::field_on";
  const auto sources = state_->particles(function, particles, bool(out.jerk));
  auto targets = sources;
  targets.indices = *indices;
  targets.listed = true;
  state_->field(exec, function, sources, targets, detail::gravity::TargetKind::listed, out);
}

template <class Exec>
void Gravity<Exec>::field_at(const Exec& exec, const Particles& sources, const Targets& targets, const Field& out) {
  const char* function = "Gravity::field_at";
  state_->field(exec, function, state_->particles(function, sources, bool(out.jerk)),
                state_->points(function, targets, bool(out.jerk)), detail::gravity::TargetKind::separate, out);
}

template <class Exec>
std::int64_t Gravity<Exec>::coincident_pairs(const Exec& exec) const {
  const auto counts = state_->coincident.to_host(exec);
  return counts.empty() ? 0 : static_cast<std::int64_t>(counts[0]) / state_->counts_per_pair;
}

#define POTENTIA_GRAVITY(Exec) template class Gravity<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_GRAVITY)

}  // namespace potentia
