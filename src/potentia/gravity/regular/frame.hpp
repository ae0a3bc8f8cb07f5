// The origin and the units in which the regular force rounds particles to floats.
#pragma once

#include <potentia/core/simd_host.hpp>
#include <potentia/core/warp.hpp>

namespace potentia::detail::gravity {

/// The prepared particles, without softening.
struct SourceRows {
  struct Row {
    double mass, x[3], v[3];
  };
  const double* values;
  int count;
  KOKKOS_FORCEINLINE_FUNCTION const Row& operator[](Index j) const { return reinterpret_cast<const Row*>(values)[j]; }
};

/// A row for each lane of one of the host's vectors.
struct RowVector {
  Simd<double> mass, x[3], v[3];

  /// Lane i gets the source index_of(i).
  template <class IndexOf>
  POTENTIA_HOST_INLINE RowVector(const SourceRows& sources, const IndexOf& index_of) {
    Simd<double> front[4], back[4];
    gather_columns<double>([&](int i) { return sources.values + Index{7} * index_of(i); }, front);
    gather_columns<double>([&](int i) { return sources.values + Index{7} * index_of(i) + 3; }, back);
    mass = front[0];
    for (int c = 0; c < 3; ++c) x[c] = front[1 + c], v[c] = back[1 + c];
  }
};

/// A power of two.
struct Unit {
  int exponent;
  double size, inverse;

  /// The largest unit that does not exceed a typical value. If that is zero, all other values lie far outside the unit.
  KOKKOS_FUNCTION static Unit below(double typical) {
    const Index biased = typical > 0 ? lesser<Index>(greater<Index>(bit_cast<Index>(typical) >> 52, 64), 1982) : 923;
    return {static_cast<int>(biased - 1023), bit_cast<double>(biased << 52), bit_cast<double>((2046 - biased) << 52)};
  }
};

/// It follows the bulk of the particles, and ignores escapers and the ghosts that NBODY6 parks far away.
struct Frame {
  double centre[3], drift[3];  // the median position and velocity
  Unit length, speed, mass;
};

/// The largest difference in any component.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real largest_offset(const Real (&a)[3], const double (&b)[3]) {
  const Real x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
  return greater(greater(x, greater(y, z)), -lesser(x, lesser(y, z)));
}

/// One warp takes the frame from a sample of the sources.
template <class Exec>
struct ChooseFrame {
  static constexpr int sample_size = 31;
  SourceRows sources;
  Frame* frame;

  struct Scratch {
    double values[sample_size], found;
    SourceRows::Row sample[sample_size];
  };

  /// The value of the given rank among value_of(row), over the sample.
  template <class Value>
  KOKKOS_FUNCTION static double ranked(const Warp<Exec>& warp, Scratch& scratch, int rank, const Value& value_of) {
    for (int k = warp.lane(); k < sample_size; k += warp.size) scratch.values[k] = value_of(scratch.sample[k]);
    warp.barrier();
    for (int k = warp.lane(); k < sample_size; k += warp.size) {
      const double own = scratch.values[k];
      int before = 0;
      for (int other = 0; other < sample_size; ++other)
        before += int{other < k ? scratch.values[other] <= own : scratch.values[other] < own};
      if (before == rank) scratch.found = own;
    }
    warp.barrier();
    return scratch.found;
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    using Row = SourceRows::Row;
    const Warp<Exec> warp(team);
    Scratch& scratch = team_scratch<Scratch>(team);
    for (int k = warp.lane(); k < sample_size; k += warp.size)
      scratch.sample[k] = sources.count > 0 ? sources[Index{sources.count} * (2 * k + 1) / 2 / sample_size] : Row{};
    const auto median = [&](const auto& value_of) { return ranked(warp, scratch, sample_size / 2, value_of); };
    Frame f;
    for (int c = 0; c < 3; ++c) {
      f.centre[c] = median([c](const Row& row) { return row.x[c]; });
      f.drift[c] = median([c](const Row& row) { return row.v[c]; });
    }
    f.length = Unit::below(median([&](const Row& row) { return largest_offset(row.x, f.centre); }));
    f.speed = Unit::below(median([&](const Row& row) { return largest_offset(row.v, f.drift); }));
    f.mass = Unit::below(ranked(warp, scratch, sample_size - 1, [](const Row& row) { return row.mass; }));
    if (warp.lane() == 0) *frame = f;
  }
};

}  // namespace potentia::detail::gravity
