// The work of a rank and of each of its atoms, counted in the neighbour list. Unlike a time, that is the same in every
// run. The unit is a visit to one neighbour, and a half list's entry counts as two.
#pragma once

#include <potentia/mpi/md/bisection.hpp>
#include <potentia/mpi/md/halo.hpp>

namespace potentia::detail::mpi::domains {

/// What an atom and a ghost cost apart from their pairs.
inline constexpr double work_per_atom = 20, work_per_ghost = 5;

/// The work of all ranks.
struct TotalWork {
  double sum = 0, most = 0;
  void merge(const TotalWork& other) { sum += other.sum, most = greater(most, other.most); }
};

/// The entries in a list's rows.
template <class Exec>
Index entries_of(const NeighborList<Exec>& list) {
  const neighbors::NeighborRows rows = neighbors::NeighborAccess::rows(list.neighbors());
  if (rows.listing == PairListing::full) return list.size();
  Index entries = 0;
  for (Index slot = 0; slot < rows.rows; ++slot) entries += rows.packed[slot].count;  // only the host's is half
  return entries;
}

template <bool VectorForm>
struct ReadRowLengths {
  neighbors::NeighborRows rows;
  Span<double> lengths;
  KOKKOS_FUNCTION void operator()(Index slot) const { lengths(rows.atom(slot)) = rows.row<VectorForm>(slot).count; }
};

struct IsSampled {
  Span<const Index> ids;
  double rate;
  KOKKOS_FUNCTION bool operator()(Index /*group*/, Index i) const { return as_share(ids(i) * golden_step) < rate; }
};

struct GatherSamples {
  Span<const int> chosen;
  Span<const double> x;
  Span<const double> neighbors;  // may be empty
  Span<Sample> samples;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Index i = chosen(k);
    const double work = work_per_atom + (length(neighbors) > 0 ? neighbors(i) : 0);
    samples(k) = {{x(3 * i), x(3 * i + 1), x(3 * i + 2)}, work};
  }
};

/// Leaves the number of each owned atom's neighbours in `counts`. All ranks must call it.
template <class Exec>
void count_neighbors(const Exec& exec, Communicator& comm, const NeighborList<Exec>& list, Halo<Exec>& halo,
                     const FieldNeeds& needs, Buffer<Exec, double>& counts) {
  comm.together([&] {
    const neighbors::NeighborRows rows = neighbors::NeighborAccess::rows(list.neighbors());
    const Span<double> lengths = counts.fill(exec, rows.owned + halo.ghosts(), 0);
    for_each("potentia::mpi::row_lengths", exec, rows.rows, ReadRowLengths<vector_form<Exec>>{rows, lengths});
    if (rows.listing == PairListing::full) return;
    wait_for(exec);
    for (Index slot = 0; slot < rows.rows; ++slot) {
      const neighbors::NeighborRow row = rows.row<true>(slot);
      for (int k = 0; k < row.count; ++k) ++lengths(rows.atom(row.first[k] & rows.slot_mask));
    }
  });
  if (needs.pairs_once()) halo.add_to_owners(exec, *counts, 1);
}

/// A host copy of some owned atoms, about the part `rate` of them. Without `neighbors`, all count alike. Waits.
template <class Exec>
std::vector<Sample> sample_atoms(const Exec& exec, const md::AtomArrays<Exec>& atoms, double rate,
                                 Span<const double> neighbors) {
  Selection<Exec> chosen;
  chosen.select(exec, 1, atoms.count, IsSampled{*atoms.ids, rate});
  Buffer<Exec, Sample> samples("potentia::mpi::samples");
  for_each("potentia::mpi::gather_samples", exec, chosen.size(),
           GatherSamples{chosen.items(), atoms.flat(atoms.x), neighbors, samples.resize(exec, chosen.size())});
  return samples.to_host(exec);
}

/// Spreads a rank's whole work over its samples, in proportion. That takes in what its ghosts add.
inline void scale_to(double work, std::vector<Sample>& samples) {
  double sum = 0;
  for (const Sample& sample : samples) sum += sample.work;
  for (Sample& sample : samples) sample.work = std::ceil(16 * sample.work * work / sum);
}

}  // namespace potentia::detail::mpi::domains
