// What every traversal is given: checked sources, the targets, and where their field goes.
#pragma once

#include <potentia/gravity/bodies.hpp>

namespace potentia::detail::gravity {

/// A factor that may lie outside the range of a double.
struct Factor {
  double mantissa = 1;
  int exponent = 0;
  KOKKOS_FUNCTION double times(double value) const {
    if (exponent < -1022 || exponent > 1023) return ldexp(value * mantissa, exponent) + 0.0;
    return value * mantissa * bit_cast<double>(Index{exponent + 1023} << 52) + 0.0;
  }
};

/// G times mass^masses speed^speeds / length^lengths.
inline Factor factor_of(double G, const Scales& scales, int masses, int lengths, int speeds = 0) {
  int exponent = 0;
  const double mantissa = std::frexp(G, &exponent);
  return {mantissa, exponent + masses * scales.mass - lengths * scales.length + speeds * scales.speed};
}

/// The caller's arrays, and the factors that restore the caller's units. Arrays that are not wanted are empty.
struct Output {
  Array<double*> potential;
  Array<double**> acceleration, jerk;
  Factor factors[3];

  int components() const {
    if (length(jerk) > 0) return with_jerk;
    return length(acceleration) > 0 ? with_acceleration : length(potential) > 0 ? with_potential : 0;
  }

  template <int Components>
  KOKKOS_FUNCTION void write(Index row, const double (&sum)[Components]) const {
    if (length(potential) > 0) potential(row) = factors[0].times(-sum[0]);
    for (int c = 0; c < 3; ++c) {
      if constexpr (Components >= with_acceleration)
        if (length(acceleration) > 0) acceleration(row, c) = factors[1].times(sum[1 + c]);
      if constexpr (Components >= with_jerk) jerk(row, c) = factors[2].times(sum[4 + c]);
    }
  }
};

/// Particles or points that have passed the check of their values.
struct Checked {
  Bodies bodies;
  InputSummary summary;
};

/// A traversal keeps what it has made of the sources for as long as their stamp stays the same.
struct Stamp {
  Index generation = -1;
  Scales scales{};
  double plummer_share = 1;
  bool operator==(const Stamp& other) const {
    return generation == other.generation && scales == other.scales && plummer_share == other.plummer_share;
  }
};

enum class TargetKind { all, listed, separate };

/// Sources and targets are scaled alike, as the stamp says.
struct Request {
  Checked sources, targets;
  Stamp stamp;
  TargetKind kind = TargetKind::all;
  Output out;
};

}  // namespace potentia::detail::gravity
