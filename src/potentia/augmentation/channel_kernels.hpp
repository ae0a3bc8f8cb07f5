// The kernels that make the channels of channels.hpp, and that pass between them and matrices over rows.
#pragma once

#include <potentia/augmentation/channels.hpp>
#include <potentia/augmentation/structure_sums.hpp>

namespace potentia::detail::augmentation {

/// The harmonics of one L for a block of directions, without their norms. It is real_harmonic(), with the loop over the
/// block innermost. With Slope they carry their derivatives.
template <int Width, bool Slope>
struct HarmonicBlock {
  struct Duals {
    double value[Width], slope[Slope ? Width : 1];
    KOKKOS_FORCEINLINE_FUNCTION projectors::Dual operator[](int k) const { return {value[k], Slope ? slope[k] : 0}; }
    KOKKOS_FORCEINLINE_FUNCTION void set(int k, projectors::Dual dual) {
      value[k] = dual.value;
      if (Slope) slope[k] = dual.slope;
    }
  };
  Duals direction[3];
  Duals harmonics[4 * projectors::largest_l + 1];  // [L + M]

  KOKKOS_FORCEINLINE_FUNCTION void compute(int l) {
    Duals re, im, legendre, before;
    double diagonal = 1;
    for (int k = 0; k < Width; ++k) re.set(k, {1, 0}), im.set(k, {0, 0});
    for (int order = 0; order <= l; diagonal *= 2 * order + 1, ++order) {
      for (int k = 0; k < Width; ++k) legendre.set(k, {diagonal, 0}), before.set(k, {0, 0});
      for (int i = order + 1; i <= l; ++i) {
        const projectors::LegendreStep step(i, order);
        POTENTIA_SIMD
        for (int k = 0; k < Width; ++k) {
          const projectors::Dual next = step(direction[2][k], legendre[k], before[k]);
          before.set(k, legendre[k]);
          legendre.set(k, next);
        }
      }
      POTENTIA_SIMD
      for (int k = 0; k < Width; ++k) harmonics[l - order].set(k, legendre[k] * im[k]);
      POTENTIA_SIMD
      for (int k = 0; k < Width; ++k) {
        const projectors::Dual x = direction[0][k], y = direction[1][k], real = re[k], imaginary = im[k];
        harmonics[l + order].set(k, legendre[k] * real);
        re.set(k, real * x + -1 * (imaginary * y));
        im.set(k, real * y + imaginary * x);
      }
    }
  }
};

/// Fills channels[channel][G] for a slab: with B(G), or with Slope its derivative by the component `axis` of G.
/// A host thread takes a block of G-vectors.
template <class Exec, bool Slope>
struct BuildChannels {
  static constexpr int width = vector_form<Exec> ? slab_unit : 1;
  GVectors vectors;
  Index first_g;
  projectors::TableSplines splines;
  Index first_function;
  Span<const int> ls;  // of the species' radial functions
  int axis;
  Array<double**> channels;

  /// Where the block's G-vectors lie in the table.
  struct Places {
    Index intervals[width];
    double offsets[width];
    bool share_interval = true;  // as is usual for G-vectors in the order of their length
  };
  KOKKOS_FORCEINLINE_FUNCTION void look_up(Index function, const Places& at, double* values) const {
    if (width == 1 || at.share_interval) {
      POTENTIA_SIMD
      for (int k = 0; k < width; ++k) values[k] = splines.value(function, {at.intervals[0], at.offsets[k]});
    } else {
      for (int k = 0; k < width; ++k) values[k] = splines.value(function, {at.intervals[k], at.offsets[k]});
    }
  }

  KOKKOS_FUNCTION void operator()(Index index) const {
    Places places;
    HarmonicBlock<width, Slope> angular;
    double along_axis[width];
    for (int k = 0; k < width; ++k) {
      const Index g = first_g + index * width + k;
      const double size = vectors.length(g), inverse = size > 0 ? 1 / size : 0;
      const auto place = splines.place(size);
      places.intervals[k] = place.interval, places.offsets[k] = place.offset;
      places.share_interval = places.share_interval && place.interval == places.intervals[0];
      along_axis[k] = Slope ? vectors.cartesian(g, axis) * inverse : 0;
      for (int v = 0; v < 3; ++v) {
        const double unit = vectors.cartesian(g, v) * inverse;
        angular.direction[v].set(k, {unit, ((v == axis ? 1 : 0) - unit * along_axis[k]) * inverse});
      }
    }
    double* to = channels.data() + index * width;
    const auto stride = static_cast<Index>(channels.stride(0));
    for (int f = 0, l = -1; f < length(ls); ++f) {
      if (ls(f) != l) angular.compute(l = ls(f));
      double values[width], slopes[width];
      look_up(first_function + f, places, values);
      if (Slope) look_up(splines.functions + first_function + f, places, slopes);
      for (int m = 0; m <= 2 * l; ++m, to += stride) {
        POTENTIA_SIMD
        for (int k = 0; k < width; ++k) {
          const projectors::Dual harmonic = angular.harmonics[m][k];
          to[k] = Slope ? slopes[k] * along_axis[k] * harmonic.value + values[k] * harmonic.slope
                        : values[k] * harmonic.value;
        }
      }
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

/// Adds up the threads' copies of some sums, which lie one after the other, in the first copy.
struct AddCopies {
  Span<double> sums;
  Index size;
  KOKKOS_FUNCTION void operator()(Index i) const {
    for (Index copy = size; copy < length(sums); copy += size) sums(i) += sums(copy + i);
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
