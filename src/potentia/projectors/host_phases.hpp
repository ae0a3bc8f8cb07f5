// beta = type table x phase on the host.
#pragma once

#include <potentia/core/simd_host.hpp>
#include <potentia/projectors/phases.hpp>

namespace potentia::detail::projectors {

/// Takes a block of G-vectors for a group of atoms. A few rows are stored at a time, in short steps. The first rows of
/// an atom also compute its phases, a little ahead, which fills the time that the stores spend waiting for memory. With
/// PastCaches the stores go straight to memory, which then need not read each line first.
template <class Real, bool PastCaches>
struct HostPhases : PhaseArguments<Real> {
  using Complex = Kokkos::complex<Real>;
  using V = Simd<Real>;
  static constexpr Index block = 32768 / sizeof(Complex), step = 128 / sizeof(Complex), width = simd_width<Real>;
  static constexpr int atoms_at_once = 16, rows_at_once = 6;

  /// The phases pass through three stages, each ahead of the next: the angles are split, their cosines and sines
  /// are computed, and the rows use them. So the processor never waits for one long chain of arithmetic.
  struct Block {
    // For a row's real and imaginary parts: each cosine twice, and each sine with a minus and then with a plus.
    Real cosines[2 * block], sines[2 * block];
    double gk[3][block + step];
    std::uint64_t quadrants[step];
    double rests[step];

    POTENTIA_HOST_INLINE void split_step(Index first, const Vec3& x) {
      POTENTIA_SIMD
      for (Index i = 0; i < step; ++i)
        split_turns(gk[0][first + i] * x[0] + gk[1][first + i] * x[1] + gk[2][first + i] * x[2], quadrants[i],
                    rests[i]);
    }

    /// Needs this step split, and splits the next one.
    POTENTIA_HOST_INLINE void compute_step(Index first, const Vec3& x) {
      double re[step], im[step];
      POTENTIA_SIMD
      for (Index i = 0; i < step; ++i) phase_of_split(quadrants[i], rests[i], re[i], im[i]);
      split_step(first + step, x);
      POTENTIA_SIMD
      for (Index i = 0; i < step; ++i) {
        cosines[2 * (first + i)] = cosines[2 * (first + i) + 1] = static_cast<Real>(re[i]);
        sines[2 * (first + i)] = -static_cast<Real>(im[i]);
        sines[2 * (first + i) + 1] = static_cast<Real>(im[i]);
      }
    }
  };

  /// A row's part of the block. Its steps start `head` G-vectors in, where a cache line does.
  struct Row {
    const Real* from;
    Real* to;
    Index head;

    POTENTIA_HOST_INLINE void store_step(const Block& phases, Index first) const {
      const Index start = 2 * (head + first);
      Real* const out = to + start;
      const Real* const in = from + start;
      POTENTIA_UNROLL_ON_HOST
      for (Index v = 0; v < 2 * step; v += width) {
        const V value = load_once(in + v);
        V swapped = value;
        for (int k = 0; k < width; ++k) swapped.set(k, value[k ^ 1]);
        const V product = value * V::load(phases.cosines + start + v) + swapped * V::load(phases.sines + start + v);
        if constexpr (PastCaches)
          store_past_caches(out + v, product);
        else
          product.store(out + v);
      }
    }
    void store_singly(const Block& phases, Index first, Index end) const {
      for (Index i = 2 * first; i < 2 * end; ++i) to[i] = from[i] * phases.cosines[i] + from[i ^ 1] * phases.sines[i];
    }
  };

  Index groups() const { return ceil_div(length(this->atoms), atoms_at_once); }
  Index items() const { return groups() * ceil_div(length(this->gk), block); }

  void store_atom(Index atom, Index begin, Index count, Block& phases) const {
    const AtomRows own = this->atoms(atom);
    const Vec3 x{this->positions(atom, 0), this->positions(atom, 1), this->positions(atom, 2)};
    Index computed = 0;
    phases.split_step(0, x);
    for (int first_row = 0; first_row < own.count; first_row += rows_at_once) {
      const int active = lesser(rows_at_once, own.count - first_row);
      Row rows[rows_at_once];
      for (int r = 0; r < active; ++r) {
        Complex* const to = &this->beta(own.first + first_row + r - this->row_shift, begin);
        rows[r] = {reinterpret_cast<const Real*>(&this->table(own.first_table + first_row + r, begin)),
                   reinterpret_cast<Real*>(to),
                   static_cast<Index>(-reinterpret_cast<std::uintptr_t>(to) % 64 / sizeof(Complex))};
      }
      Index done = 0;
      for (; done + 2 * step <= count; done += step) {
        for (; computed < lesser(count, done + 3 * step); computed += step) phases.compute_step(computed, x);
        for (int r = 0; r < active; ++r) rows[r].store_step(phases, done);
      }
      for (; computed < count; computed += step) phases.compute_step(computed, x);
      for (int r = 0; r < active; ++r) {
        rows[r].store_singly(phases, 0, lesser(rows[r].head, count));
        rows[r].store_singly(phases, rows[r].head + done, count);
      }
    }
  }

  void operator()(Index flat) const {
    const Index first_atom = flat % groups() * atoms_at_once, begin = flat / groups() * block;
    const Index count = lesser(block, length(this->gk) - begin);
    alignas(64) Block phases;
    for (Index i = 0; i < (ceil_div(count, step) + 1) * step; ++i)
      for (int c = 0; c < 3; ++c) phases.gk[c][i] = i < count ? this->gk(begin + i, c) : 0;
    for (Index atom = first_atom; atom < lesser(first_atom + atoms_at_once, length(this->atoms)); ++atom)
      store_atom(atom, begin, count, phases);
    if (PastCaches) finish_stores_past_caches();
  }
};

}  // namespace potentia::detail::projectors
