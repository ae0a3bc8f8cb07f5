// The direct sum on ranks. Each rank keeps its targets. Blocks of sources pass from rank to rank, the next while this
// one is summed.
#pragma once

#include <potentia/core/math.hpp>
#include <potentia/core/selection.hpp>
#include <potentia/gravity.hpp>
#include <potentia/mpi/transfer.hpp>

namespace potentia::detail::mpi {

/// Mass, position, velocity and softening.
using RingRow = Packet<double, 8>;

struct HasMass {
  Array<const double*> mass;
  KOKKOS_FUNCTION bool operator()(Index /*group*/, Index i) const { return mass(i) > 0; }
};

struct PackRing {
  Span<const int> chosen;
  Array<const double*> mass, softening;
  Array<const double**> position, velocity;
  double common_softening;
  Span<RingRow> rows;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const int i = chosen(k);
    RingRow row{{mass(i)}};
    for (int c = 0; c < 3; ++c) row[1 + c] = position(i, c), row[4 + c] = length(velocity) > 0 ? velocity(i, c) : 0;
    row[7] = length(softening) > 0 ? softening(i) : common_softening;
    rows(k) = row;
  }
};

/// Parts are [target][7]: the potential, the acceleration and the jerk. Outputs that are not wanted are empty.
struct AddFields {
  Array<const double**> parts;
  Array<double*> potential;
  Array<double**> acceleration, jerk;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (length(potential) > 0) potential(i) += parts(i, 0);
    for (int c = 0; c < 3; ++c) {
      if (length(acceleration) > 0) acceleration(i, c) += parts(i, 1 + c);
      if (length(jerk) > 0) jerk(i, c) += parts(i, 4 + c);
    }
  }
};

struct WeighPotentials {
  Span<const RingRow> rows;
  Span<const double> potential;
  KOKKOS_FUNCTION void operator()(Index i, Sums<double, 1>& sum) const { sum[0] += rows(i)[0] * potential(i); }
};

template <class Exec>
struct RingSum {
  using Particles = typename Gravity<Exec>::Particles;
  using Field = typename Gravity<Exec>::Field;
  using Block = Buffer<Exec, RingRow>;

  Communicator& comm;
  Transfer<Exec> transfer{comm};
  GravityOptions options;
  std::optional<Gravity<Exec>> gravity;
  Selection<Exec> massive;
  Block own{"potentia::mpi::own_sources"};
  Block passing[2] = {Block("potentia::mpi::sources"), Block("potentia::mpi::sources")};
  Buffer<Exec, double> parts{"potentia::mpi::partial_fields"};
  Buffer<Exec, double> common_softenings{"potentia::mpi::common_softenings"};
  int step = 0, steps = 1;
  Index coincident = 0;

  RingSum(Communicator& ranks, const GravityOptions& chosen) : comm(ranks), options(chosen) {
    GravityOptions local = options;
    if (options.method == GravityMethod::fmm) local.precision = GravityPrecision::double_precision;
    local.method = GravityMethod::direct;
    if (options.progress) local.progress = [this](double fraction) { options.progress((step + fraction) / steps); };
    gravity.emplace(local);
  }

  static Array<double*> column(double* data, Index rows, Index width) {
    return Array<double*>(data, Kokkos::LayoutStride(rows, width));
  }
  static Array<double**> triple(double* data, Index rows, Index width) {
    return Array<double**>(data, Kokkos::LayoutStride(rows, width, 3, 1));
  }
  static Particles particles_in(const Block& block, Index rows) {
    auto* data = reinterpret_cast<double*>(block.data());
    const auto at = [&](int k) { return rows > 0 ? data + k : nullptr; };
    return {column(at(0), rows, 8), triple(at(1), rows, 8), triple(at(4), rows, 8), column(at(7), rows, 8)};
  }

  /// Calls visit(sources) for the blocks of the `steps - 1` ranks before this one. Only particles with mass travel.
  template <class Visit>
  void go_round(const Exec& exec, const Particles& given, const Visit& visit) {
    const ProfilingRegion region("potentia::mpi::ring");
    massive.select(exec, 1, length(*given.mass), HasMass{*given.mass});
    for_each("potentia::mpi::pack_sources", exec, massive.size(),
             PackRing{massive.items(), *given.mass, *given.softening, *given.position, *given.velocity,
                      options.softening, own.resize(exec, massive.size())});
    const std::vector<Index> sizes = comm.from_each_rank(own.size());
    const Index largest = steps > 1 ? *std::max_element(sizes.begin(), sizes.end()) : 0;
    for (Block& block : passing) block.resize(exec, largest);
    transfer.reserve(exec, largest * sizeof(RingRow), largest * sizeof(RingRow));
    const auto before = [&](int distance) { return (comm.rank() + comm.size() - distance) % comm.size(); };
    Route hop{{{before(-1), 0, 0}}, {{before(1), 0, 0}}};  // made here, since no allocation may fail on the way round
    comm.agree();

    for (step = 0; step < steps; ++step) {
      const Block& held = step == 0 ? own : passing[step % 2];
      const bool passes_on = step + 1 < steps;
      if (passes_on) {
        hop.out[0].count = sizes[before(step)], hop.in[0].count = sizes[before(step + 1)];
        transfer.start(exec, hop, held.data(), passing[(step + 1) % 2].data());
      }
      if (step > 0) comm.attempt([&] { visit(particles_in(held, sizes[before(step)])); });
      if (passes_on) transfer.finish(exec);
    }
  }

  /// Each two blocks meet once, halfway round the ring. With an even number of ranks, opposite ones meet twice.
  double energy(const Exec& exec, const Particles& given) {
    step = 0, steps = comm.size() / 2 + 1;
    Sums<double, 2> total{{gravity->energy(exec, given), static_cast<double>(gravity->coincident_pairs(exec))}};
    go_round(exec, given, [&](const Particles& sources) {
      const Particles targets = particles_in(own, own.size());
      gravity->field_at(exec, sources, {targets.position, {}, targets.softening}, {parts.resize(exec, own.size())});
      const double weight = 2 * step == comm.size() ? 0.5 : 1;
      total[0] +=
          weight * reduce<Sums<double, 1>>("potentia::mpi::weigh", exec, own.size(), WeighPotentials{*own, *parts})[0];
      total[1] += weight * static_cast<double>(gravity->coincident_pairs(exec));
    });
    total = comm.merged(total);
    coincident = static_cast<Index>(total[1]);
    return total[0];
  }

  void field(const Exec& exec, const Particles& given, const Field& out) {
    step = 0, steps = comm.size();
    gravity->field(exec, given, out);
    Sums<Index, 1> pairs{{gravity->coincident_pairs(exec)}};
    const auto wishes = comm.merged(Sums<int, 2>{{out.jerk ? 1 : 0, given.velocity ? 0 : 1}});
    if (wishes[0] > 0 && wishes[1] > 0) fail("potentia::mpi::Gravity::field: the jerk needs velocities on every rank");
    const Index n = length(*given.mass);
    double* const data = parts.resize(exec, 7 * (n + 1)).data();
    Field part;
    if (out.potential) part.potential = column(data, n, 7);
    if (out.acceleration) part.acceleration = triple(data + 1, n, 7);
    if (out.jerk) part.jerk = triple(data + 4, n, 7);
    typename Gravity<Exec>::Targets targets{given.position, given.velocity, given.softening};
    if (!given.softening) targets.softening = common_softenings.fill(exec, n, options.softening);
    go_round(exec, given, [&](const Particles& sources) {
      gravity->field_at(exec, sources, targets, part);
      for_each("potentia::mpi::add_fields", exec, n,
               AddFields{row_major(data, n, 7), *out.potential, *out.acceleration, *out.jerk});
      pairs[0] += gravity->coincident_pairs(exec);
    });
    coincident = comm.merged(pairs)[0];
  }
};

}  // namespace potentia::detail::mpi
