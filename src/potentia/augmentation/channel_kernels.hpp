// The kernels that make the channels of channels.hpp, and that pass between them and matrices over rows.
#pragma once

#include <potentia/augmentation/channels.hpp>
#include <potentia/augmentation/structure_sums.hpp>
#include <potentia/core/simd.hpp>

namespace potentia::detail::augmentation {

/// Fills channels[channel][G] for a slab: with B(G), or with Slope its derivative by the component `axis` of G.
/// A host thread takes a vector of G-vectors.
template <class Exec, bool Slope>
struct BuildChannels {
  static constexpr int width = on_host<Exec> ? simd_width<double> : 1;
  using V = Simd<double, width>;
  using Dual = projectors::DualOf<V>;
  GVectors vectors;
  Index first_g;
  projectors::TableSplines splines;
  Index first_function;
  Span<const int> ls;  // of the species' radial functions
  int axis;
  Array<double**> channels;

  KOKKOS_FUNCTION void operator()(Index index) const {
    projectors::TableSplines::Place<> places[width];
    projectors::TableSplines::Place<V> common{0, 0};
    bool in_one_interval = true;  // as is usual for G-vectors in the order of their length
    V inverse = 0, unit[3] = {0, 0, 0}, along_axis = 0;
    for (int k = 0; k < width; ++k) {
      const Index g = first_g + index * width + k;
      const double size = vectors.length(g);
      places[k] = splines.place(size);
      common.interval = places[0].interval;
      common.offset.set(k, places[k].offset);
      in_one_interval = in_one_interval && places[k].interval == common.interval;
      inverse.set(k, size > 0 ? 1 / size : 0);
      for (int v = 0; v < 3; ++v) unit[v].set(k, vectors.cartesian(g, v) * inverse[k]);
      if (Slope) along_axis.set(k, vectors.cartesian(g, axis) * inverse[k]);
    }
    // Each component of the direction carries its derivative by G_axis.
    const auto direction = [&](int v) {
      return Dual{unit[v], (V(v == axis ? 1 : 0) - unit[v] * along_axis) * inverse};
    };
    const auto radial = [&](Index function) {
      if (width == 1 || in_one_interval) return splines.value(function, common);
      V values = 0;
      for (int k = 0; k < width; ++k) values.set(k, splines.value(function, places[k]));
      return values;
    };

    Dual harmonics[4 * projectors::largest_l + 1];
    double* to = channels.data() + index * width;
    for (int f = 0, l = -1; f < length(ls); ++f) {
      if (ls(f) != l) {
        l = ls(f);
        for (int m = -l; m <= l; ++m) {
          const Dual harmonic = projectors::real_harmonic(l, m, direction(0), direction(1), direction(2));
          harmonics[l + m].value = harmonic.value;
          if (Slope) harmonics[l + m].slope = harmonic.slope;
        }
      }
      const V value = radial(first_function + f);
      const V slope = Slope ? radial(splines.functions + first_function + f) * along_axis : V(0);
      for (int m = 0; m <= 2 * l; ++m, to += channels.stride(0))
        (Slope ? slope * harmonics[m].value + value * harmonics[m].slope : value * harmonics[m].value).store(to);
    }
  }
};

/// B(0), which only the channels with L = 0 have. They come first.
struct ChannelsAtOrigin {
  projectors::TableSplines splines;
  Index first_function;
  Span<const int> ls;
  Span<double> channels;
  KOKKOS_FUNCTION void operator()(Index c) const {
    channels(c) = c < length(ls) && ls(c) == 0 ? splines.value(first_function + c, splines.place(0)) : 0;
  }
};

/// A SparseMatrix, as kernels see it.
struct SparseRows {
  Span<const int> starts;
  Span<const SparseMatrix::Term> terms;

  template <class Vector>
  KOKKOS_FUNCTION double dot(Index row, const Vector& vector) const {
    double sum = 0;
    for (int t = starts(row); t < starts(row + 1); ++t) sum += terms(t).factor * vector(terms(t).column);
    return sum;
  }
};

/// The weight of each channel in sum over i and j of rho_ij Q_ij, as [atom of the species][spin][channel].
struct MatricesToChannels {
  SparseRows by_channel;
  int rows;
  const int* atoms;
  Array<const double****> rho;
  Span<double> weights;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index count = length(by_channel.starts) - 1, spin = flat / count % length(rho);
    const int atom = atoms[flat / count / length(rho)];
    weights(flat) =
        by_channel.dot(flat % count, [&](int element) { return rho(spin, atom, element / rows, element % rows); });
  }
};

/// Given sums over G of each channel, writes the same sums of Q_ij, and adds the bare matrix for the first spins.
/// Runs over [atom of the species][spin][i][j], padding included.
struct ChannelsToMatrices {
  SparseRows by_element;
  int rows;
  const int* atoms;
  const double* sums;  // [atom][spin][channel]
  Index stride;        // 0 if all atoms share their sums
  Span<const double> bare;
  Index bare_spins;
  Array<double****> out;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index j = flat % length(out, 3), i = flat / length(out, 3) % length(out, 2);
    const Index column = flat / (length(out, 3) * length(out, 2)), spin = column % length(out);
    double value = 0;
    if (greater(i, j) < rows) {
      value = by_element.dot(i * rows + j, [&](int channel) { return sums[column * stride + channel]; });
      if (spin < bare_spins) value += bare(i * rows + j);
    }
    out(spin, atoms[column / length(out)], i, j) = value;
  }
};

}  // namespace potentia::detail::augmentation
