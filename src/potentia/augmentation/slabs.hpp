// The pieces that the work is cut into: slabs of G-vectors and chunks of atoms that fit the workspace.
#pragma once

#include <potentia/augmentation/slab_products.hpp>
#include <potentia/augmentation/structure_sums.hpp>

namespace potentia::detail::augmentation {

/// The atoms and channels are the most that one species has.
struct WorkSizes {
  Index g_vectors, atoms, channels, spins;

  /// A G-vector of a slab takes the channels, and two parts for each spin of each atom of a chunk.
  Index doubles_per_g(Index chunk) const { return channels + 2 * chunk * greater<Index>(spins, 1); }
};

struct Shape {
  Index slab, atoms;
  int spins;
  Index doubles;  // that one slab takes
  Index threads;  // host threads that each work through slabs of their own, or 0 if the instance shares each slab

  Index copies() const { return greater<Index>(threads, 1); }
};

/// The length of about equal slabs of at most `most_units` units. An odd number of units keeps the rows out of
/// each other's cache sets.
inline Index slab_length(Index g_vectors, Index most_units) {
  const Index units = ceil_div(g_vectors, slab_unit), slabs = ceil_div(units, (most_units - 1) | 1);
  return slab_unit * (ceil_div(units, greater<Index>(slabs, 1)) | 1);
}

template <class Exec>
Shape choose_shape(const Exec& exec, const char* function, const WorkSizes& sizes, Index workspace_bytes) {
  const Index room = workspace_bytes / Index{sizeof(double)}, threads = exec.concurrency();
  const auto spins = static_cast<int>(sizes.spins);
  if constexpr (has_slab_products<Exec>) {
    constexpr Index columns = 12, units = 15;  // with some hundred channels, these fit a second-level cache
    const Index atoms = ceil_div(columns, greater(spins, 1)), slab = slab_length(sizes.g_vectors, units);
    const Index doubles = slab * sizes.doubles_per_g(atoms), own_sums = sizes.atoms * spins * sizes.channels;
    if (threads * (doubles + own_sums) <= room) return {slab, atoms, spins, doubles, threads};
  }
  // The instance shares each slab. On the host, a thread's share should stay in its caches. A device wants large
  // launches.
  constexpr Index columns = on_host<Exec> ? 64 : 512;
  const Index wanted = on_host<Exec> ? 512 * threads : Index{1} << 20;
  const Index chunks = greater<Index>(ceil_div(sizes.atoms * spins, columns), 1);
  const Index atoms = greater<Index>(ceil_div(sizes.atoms, chunks), 1), per_g = sizes.doubles_per_g(atoms);
  if (room < per_g * slab_unit)
    fail("potentia::", function, ": the smallest slab needs a workspace of ", per_g * slab_unit * sizeof(double),
         " bytes, but workspace_bytes is ", workspace_bytes);
  const Index slab = slab_length(sizes.g_vectors, lesser(room / per_g, wanted) / slab_unit);
  return {slab, atoms, spins, slab * per_g, 0};
}

/// One slab and chunk. The matrices are column-major, with a pair for the even and odd channels.
template <class Exec>
struct Piece {
  Worker<Exec> worker;
  Amplitudes amplitudes;
  Columns<const double> channels[2];  // G x channel
  Columns<double> parts[2];           // G x (atom, spin): the amplitudes' real and imaginary parts
  Columns<double> weights[2];         // channel x (atom, spin)

  static Columns<const double> as_input(const Columns<double>& m) { return {m.data, m.rows, m.columns, m.leading}; }
  void make_amplitudes() const {
    for (int p = 0; p < 2; ++p)
      if (worker.is_one_thread())
        slab_product(channels[p], as_input(weights[p]), parts[p]);
      else
        multiply(worker.exec, channels[p], as_input(weights[p]), parts[p]);
  }
  /// The reverse step. Each thread adds to its own copy of the weights, of which one has `size` values.
  void add_to_weights(Index size) const {
    for (int p = 0; p < 2; ++p) {
      Columns<double> to = weights[p];
      if (worker.is_one_thread()) {
        to.data += worker.thread * size;
        add_slab_adjoint(channels[p], as_input(parts[p]), to);
      } else {
        multiply_adjoint(worker.exec, channels[p], as_input(parts[p]), to, true);
      }
    }
  }
};

}  // namespace potentia::detail::augmentation
