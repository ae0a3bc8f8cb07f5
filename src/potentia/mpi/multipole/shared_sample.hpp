// Gives the audit's draws of all ranks to each rank, and adds up the fields that the ranks find there.
#pragma once

#include <potentia/gravity/multipole/peers.hpp>
#include <potentia/mpi/communicator.hpp>

namespace potentia::detail::mpi {

struct SharedDraw {
  double values[5];  // x, y, z, the soft and the mass
  int rank, row;
  gravity::Strength strength;
};

struct DescribeDraws {
  gravity::Points points;
  gravity::Sample sample;
  int rank;
  Span<SharedDraw> draws;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int slot = sample.nodes(i).begin;
    draws(i) = {{points.x[0][slot], points.x[1][slot], points.x[2][slot], points.soft(slot), points.mass(slot)},
                rank,
                static_cast<int>(points.index(slot)),
                sample.strengths(i)};
  }
};

struct PlaceDraws {
  Span<const SharedDraw> draws;
  int rank;
  double* columns;
  Span<std::uint64_t> entries;
  Span<int> rows;
  gravity::SharedSample sample;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const SharedDraw draw = draws(i);
    for (int c = 0; c < 5; ++c) columns[c * length(draws) + i] = draw.values[c];
    entries(i) = i;
    rows(i) = draw.rank == rank ? draw.row : -1;
    sample.set(i, sample.points, static_cast<int>(i), draw.strength);
  }
};

struct ReturnDraws {
  Span<const gravity::Node> sample;
  const gravity::FieldSum* found;
  Span<gravity::FieldSum> sums;
  KOKKOS_FUNCTION void operator()(Index i) const { sums(sample(i).begin) = found[i]; }
};

template <class Exec>
class SampleExchange {
 public:
  explicit SampleExchange(Communicator& comm) : comm_(comm) {}

  gravity::SharedSample share(const Exec& exec, const gravity::Points& points, const gravity::Sample& own) {
    const Index count = length(own.nodes);
    for_each("potentia::mpi::describe_draws", exec, count,
             DescribeDraws{points, own, comm_.rank(), draws_.resize(exec, count)});
    const std::vector<SharedDraw> all = comm_.from_all_ranks(draws_.to_host(exec));
    first_own_ =
        std::count_if(all.begin(), all.end(), [&](const SharedDraw& draw) { return draw.rank < comm_.rank(); });
    const Index n = length(draws_.assign(exec, all));
    double* const x = columns_.resize(exec, 5 * n).data();
    const gravity::SharedSample sample{
        {nodes_.resize(exec, n), cells_.resize(exec, n), strengths_.resize(exec, n)},
        {{x, x + n, x + 2 * n}, x + 4 * n, x + 3 * n, points.common_soft, entries_.resize(exec, n).data()},
        rows_.resize(exec, n),
        sums_.resize(exec, n)};
    for_each("potentia::mpi::place_draws", exec, n, PlaceDraws{*draws_, comm_.rank(), x, *entries_, *rows_, sample});
    return sample;
  }

  void collect(const Exec& exec, const gravity::Sample& own, Span<gravity::FieldSum> sums) {
    std::vector<gravity::FieldSum> found = sums_.to_host(exec);
    comm_.sum(reinterpret_cast<double*>(found.data()), 4 * sums_.size());
    for_each("potentia::mpi::return_draws", exec, length(own.nodes),
             ReturnDraws{own.nodes, sums_.assign(exec, found).data() + first_own_, sums});
  }

 private:
  Communicator& comm_;
  Index first_own_ = 0;
  Buffer<Exec, SharedDraw> draws_{"potentia::mpi::shared_draws"};
  Buffer<Exec, double> columns_{"potentia::mpi::drawn_points"};
  Buffer<Exec, std::uint64_t> entries_{"potentia::mpi::drawn_entries"};
  Buffer<Exec, int> rows_{"potentia::mpi::drawn_rows"};
  Buffer<Exec, gravity::Node> nodes_{"potentia::mpi::drawn_nodes"};
  Buffer<Exec, gravity::Cell> cells_{"potentia::mpi::drawn_cells"};
  Buffer<Exec, gravity::Strength> strengths_{"potentia::mpi::drawn_strengths"};
  Buffer<Exec, gravity::FieldSum> sums_{"potentia::mpi::drawn_sums"};
};

}  // namespace potentia::detail::mpi
