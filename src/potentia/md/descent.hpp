// The minimiser's kernels. The history is in floats, which halves its traffic: it only shapes the steps, and the
// forces that decide the result stay in double.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>
#include <potentia/md/lbfgs.hpp>

namespace potentia::detail::md {

/// Arrays are flat: [atom][3].
struct History {
  Span<double> x;
  Span<const double> f;
  Span<const int> kinds;
  Span<const double> is_free;  // [kind][3]: 1 or 0
  float *steps[history_slots], *changes[history_slots];
  int filled;              // the slots that have ever been written
  Index force_offset = 0;  // from a coordinate's place in the other arrays to its place in f

  KOKKOS_FUNCTION double force(Index i) const { return f(i + force_offset) * is_free(3 * Index{kinds(i / 3)} + i % 3); }
};

/// The largest magnitude, for reduce(). A NaN counts as large.
struct Largest {
  double value = 0;
  KOKKOS_FUNCTION void note(double x) { value = greater(value, lesser(fabs(x), DBL_MAX)); }
  KOKKOS_FUNCTION void merge(const Largest& other) { note(other.value); }
};

/// Moves one coordinate by a Combination, and stores the step. The slot for the change of force gets the old force,
/// from which MeasureDescent later subtracts the new one.
struct Descend {
  History history;
  Combination of;
  float *new_step, *new_change;
  bool moves;  // if not, TakeStep follows

  KOKKOS_FUNCTION void operator()(Index i, Largest& longest) const {
    const double force = history.force(i);
    double sum = of.force * force;
    POTENTIA_UNROLL_ALL
    for (int k = 0; k < history_slots; ++k)
      if (k < history.filled) sum += of.step[k] * history.steps[k][i] + of.change[k] * history.changes[k][i];
    const auto step = static_cast<float>(sum);
    new_step[i] = step;
    new_change[i] = static_cast<float>(force);
    if (moves) history.x(i) += step;
    longest.note(step);
  }
  KOKKOS_FUNCTION void operator()(Index i) const {
    Largest ignored;
    (*this)(i, ignored);
  }
};

/// Shortens a stored step, and takes it.
struct TakeStep {
  Span<double> x;
  float* step;
  float factor;
  KOKKOS_FUNCTION void operator()(Index i) const { x(i) += step[i] *= factor; }
};

/// Runs after a step. It turns the stored old force into the change of force, and sums the Products.
struct MeasureDescent {
  /// The sums are the two products with the force for each slot, and then these.
  enum { step_change = 2 * history_slots, change_change, force_force, step_step, travel_travel, sum_count };
  struct Total {
    Sums<double, sum_count> sums;
    Largest force2, step;
    KOKKOS_FUNCTION void merge(const Total& other) {
      sums.merge(other.sums), force2.merge(other.force2), step.merge(other.step);
    }
  };
  History history;
  float *new_step, *new_change;  // null before the first step
  float* travel;                 // the sum of the last few steps
  bool starts_travel;

  KOKKOS_FUNCTION void operator()(Index atom, Total& total) const {
    const Index first = 3 * atom;
    const double f[3] = {history.force(first), history.force(first + 1), history.force(first + 2)};
    const double square = f[0] * f[0] + f[1] * f[1] + f[2] * f[2];
    total.force2.note(square);
    total.sums[force_force] += square;
    if (new_step == nullptr) return;
    for (int c = 0; c < 3; ++c) {
      const double s = new_step[first + c],
                   y = new_change[first + c] = static_cast<float>(new_change[first + c] - f[c]);
      total.sums[step_change] += s * y;
      total.sums[change_change] += y * y;
      const double way = travel[first + c] = static_cast<float>(starts_travel ? s : travel[first + c] + s);
      total.sums[step_step] += s * s;
      total.sums[travel_travel] += way * way;
      total.step.note(s);
    }
    POTENTIA_UNROLL_ALL
    for (int k = 0; k < history_slots; ++k) {
      if (k >= history.filled) continue;
      const float *s = history.steps[k] + first, *y = history.changes[k] + first;
      total.sums[2 * k] += s[0] * f[0] + s[1] * f[1] + s[2] * f[2];
      total.sums[2 * k + 1] += y[0] * f[0] + y[1] * f[1] + y[2] * f[2];
    }
  }
};

}  // namespace potentia::detail::md
