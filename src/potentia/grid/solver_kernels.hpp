// The solver's passes over its vectors, and the kernels that turn their sums into each band's next step.
#pragma once

#include <potentia/grid/band_state.hpp>
#include <potentia/grid/operator.hpp>

namespace potentia::detail::grid {

/// Turns A x into b - A x. Its sums are the Squares of that and of b.
template <class Exec>
struct TrueResidual {
  static constexpr int sums = 6;
  Bands<const double> b;
  Bands<double> r;

  KOKKOS_FUNCTION Sums<double, sums> operator()(int band, const Share<Exec>& share) const {
    using Z = Point<double>;
    Bilinear<Z> of_r, of_b;
    share.for_each_point([&, b = b, r = r](int x, int y, int z) POTENTIA_INLINE_LAMBDA {
      double* const residual = r[band].data + r.place(x, y, z);
      const Z right = b[band].load(b.place(x, y, z)), difference = right - load_points<Z>(residual);
      store_points(residual, difference);
      of_r.add(difference, difference);
      of_b.add(right, right);
    });
    return {{of_r.real(), of_r.imag(), of_r.squared_norm(), of_b.real(), of_b.imag(), of_b.squared_norm()}};
  }
};

/// A cycle solves A d = r for the correction d, with r scaled and in the iteration's precision.
template <class Real>
struct Cycle {
  Bands<Real> r, p, q, d;  // the residual, the direction, A p, and the correction, which lags by one step
  Block block;
  BandState* states;
};

/// The second side of a two-sided cycle starts from the conjugate.
template <class Exec, class Real>
struct StartCycle : Cycle<Real> {
  static constexpr int sums = 0;
  Bands<const double> residual;

  KOKKOS_FUNCTION void operator()(int slot, const Share<Exec>& share) const {
    using Z = Point<double>;
    const int band = this->block.band(slot);
    const Z scale = this->states[band].scale * (this->block.is_transposed(slot) ? -alternating_signs<Z>() : Z(1));
    const double* const from = residual[band].data;
    Real* const to = this->r[slot].data;
    share.for_each_point([&, places = residual](int x, int y, int z) POTENTIA_INLINE_LAMBDA {
      const Index place = places.place(x, y, z);
      store_points(to + place, convert<Real>(scale * load_points<Z>(from + place)));
    });
  }
};

/// d += alpha p, and p = r + beta p.
template <class Exec, class Real>
struct NextDirection : Cycle<Real> {
  static constexpr int sums = 0;

  KOKKOS_FUNCTION void operator()(int slot, const Share<Exec>& share) const {
    using V = Points<Exec, Real>;
    const int band = this->block.band(slot);
    const BandState& state = this->states[band];
    const Factor<V> alpha(BandState::get(state.alpha)), beta(BandState::get(state.beta));
    const Real* const r = this->r[slot].data;
    Real *const p = this->p[slot].data, *const d = this->d[band].data;
    const bool has_correction = !this->block.is_transposed(slot);
    if (!state.has_step) {
      share.template for_each_vector<V>([&](Index i) POTENTIA_INLINE_LAMBDA {
        store_points(p + i, load_points<V>(r + i));
        if (has_correction) store_points(d + i, V(0));
      });
      return;
    }
    share.template for_each_vector<V>([&](Index i) POTENTIA_INLINE_LAMBDA {
      const V old = load_points<V>(p + i), residual = load_points<V>(r + i);
      if (has_correction) store_points(d + i, alpha.added_to(load_points<V>(d + i), old));
      store_points(p + i, beta.added_to(residual, old));
    });
  }
};

/// (left p)^T q, in a two-sided cycle. The ghosts of q are zeros.
template <class Exec, class Real>
struct TwoSidedCurvature : Cycle<Real> {
  static constexpr int sums = 2;

  KOKKOS_FUNCTION Sums<double, sums> operator()(int band, const Share<Exec>& share) const {
    using V = Points<Exec, Real>;
    const Real *const p = this->p[this->block.left_of(band)].data, *const q = this->q[band].data;
    Bilinear<V> sum;
    share.template for_each_vector<V>(
        [&](Index i) POTENTIA_INLINE_LAMBDA { sum.add(load_points<V>(p + i), load_points<V>(q + i)); });
    return {{sum.real(), sum.imag()}};
  }
};

/// r -= alpha q, on both sides of a band. Its sums are (left r)^T r and |r|^2.
template <class Exec, class Real>
struct NextResidual : Cycle<Real> {
  static constexpr int sums = 3;

  KOKKOS_FUNCTION Sums<double, sums> operator()(int band, const Share<Exec>& share) const {
    using V = Points<Exec, Real>;
    const Factor<V> step(-BandState::get(this->states[band].alpha));
    const auto updater = [&](int slot) {
      return [&step, r = this->r[slot].data, q = this->q[slot].data](Index i) POTENTIA_INLINE_LAMBDA {
        const V value = step.added_to(load_points<V>(r + i), load_points<V>(q + i));
        store_points(r + i, value);
        return value;
      };
    };
    const auto update = updater(band), update_left = updater(this->block.left_of(band));
    Bilinear<V> own, mixed;
    if (!this->block.is_two_sided) {
      share.template for_each_vector<V>([&](Index i) POTENTIA_INLINE_LAMBDA {
        const V value = update(i);
        own.add(value, value);
      });
      return {{own.real(), own.imag(), own.squared_norm()}};
    }
    share.template for_each_vector<V>([&](Index i) POTENTIA_INLINE_LAMBDA {
      const V value = update(i);
      own.add(value, value);
      mixed.add(update_left(i), value);
    });
    return {{mixed.real(), mixed.imag(), own.squared_norm()}};
  }
};

/// x += the correction, with its last step.
template <class Exec, class Real>
struct FinishCycle : Cycle<Real> {
  static constexpr int sums = 0;
  Bands<double> solution;

  KOKKOS_FUNCTION void operator()(int band, const Share<Exec>& share) const {
    using Z = Point<double>;
    const BandState& state = this->states[band];
    if (!state.has_step) return;
    const Factor<Z> alpha(BandState::get(state.alpha));
    const Z unscale = 1 / state.scale;
    const Real *const p = this->p[band].data, *const d = this->d[band].data;
    const auto wide = [](const Real* from) { return convert<double>(load_points<Point<Real>>(from)); };
    share.for_each_point([&, to = solution, places = this->p](int x, int y, int z) POTENTIA_INLINE_LAMBDA {
      const Index i = places.place(x, y, z), place = to.place(x, y, z);
      to[band].store(place, to[band].load(place) + unscale * alpha.added_to(wide(d + i), wide(p + i)));
    });
  }
};

/// totals[band][value] = the sum of the partials of both lists.
template <class Exec>
struct AddUp {
  Block block;
  Partials lists[2];
  int values;
  double* totals;

  KOKKOS_FUNCTION void operator()(Index item, const Warp<Exec>& warp) const {
    const Index band = item / values, value = item % values;
    double sum = 0;
    for (const Partials& list : lists) {
      const int pieces = block.skips(static_cast<int>(band)) ? 0 : list.pieces;
      POTENTIA_UNROLL(8)
      for (int i = warp.lane(); i < pieces; i += warp.size) sum += list.data[(band * pieces + i) * values + value];
    }
    sum = warp.sum(sum);
    if (warp.lane() == 0) totals[item] = sum;
  }
};

/// Gives each running band its totals: two for alpha, or three at the end of an iteration.
struct Decide {
  BandState* states;
  int* is_running;
  const double* totals;
  bool is_end;
  StoppingRule rule;

  KOKKOS_FUNCTION void operator()(Index band) const {
    if (is_running[band] == 0) return;
    BandState state = states[band];
    if (is_end)
      state.finish_iteration({totals[3 * band], totals[3 * band + 1], totals[3 * band + 2]}, rule);
    else
      state.find_alpha({totals[2 * band], totals[2 * band + 1]});
    states[band] = state;
    is_running[band] = state.progress == Progress::running ? 1 : 0;
  }
};

}  // namespace potentia::detail::grid
