// The kernels that run over atoms and G-vectors. Each phase is computed where it is used: that is faster than reading
// it from tables. A host thread takes a block of G-vectors in vector loops; a device thread takes one.
#pragma once

#include <potentia/augmentation/structure_sums.hpp>
#include <potentia/core/simd_host.hpp>

namespace potentia::detail::augmentation {

template <class Exec>
struct PhaseBlocks {
  static constexpr int block = vector_form<Exec> ? 128 : 1;
  Amplitudes amplitudes;
  GVectors vectors;
  const double* positions;
  const double* partner;
  Index padded_size;

  KOKKOS_FUNCTION Index blocks() const { return ceil_div(amplitudes.slab.count, block); }
  /// How many G-vectors the block has that starts at `begin` in the slab.
  KOKKOS_FORCEINLINE_FUNCTION int count_from(Index begin) const {
    return block == 1 ? 1 : static_cast<int>(lesser<Index>(block, amplitudes.slab.count - begin));
  }
  KOKKOS_FORCEINLINE_FUNCTION Index offset(Index atom, int spin, Index begin) const {
    return (atom * amplitudes.spins + spin) * amplitudes.stride + begin;
  }
  /// The real parts. The imaginary ones come padded_size later.
  KOKKOS_FORCEINLINE_FUNCTION const double* partner_at(int spin, Index begin) const {
    return partner + 2 * padded_size * spin + amplitudes.slab.first + begin;
  }

  /// A block's Miller indices, which a device then keeps in registers.
  struct Indices {
    double along[3][block];
  };
  KOKKOS_FORCEINLINE_FUNCTION Indices indices(Index begin) const {
    Indices result;
    for (int c = 0; c < 3; ++c)
      for (int i = 0; i < count_from(begin); ++i)
        result.along[c][i] = vectors.miller[c][amplitudes.slab.first + begin + i];
    return result;
  }
  KOKKOS_FORCEINLINE_FUNCTION void phases(Index atom, const Indices& g, int count, double* re, double* im) const {
    const double* tau = positions + 3 * (amplitudes.slots.first + atom);
    const double x = tau[0], y = tau[1], z = tau[2];
    std::uint64_t quadrants[block];
    double rests[block];
    POTENTIA_SIMD
    for (int i = 0; i < count; ++i)
      split_turns(g.along[0][i] * x + g.along[1][i] * y + g.along[2][i] * z, quadrants[i], rests[i]);
    POTENTIA_SIMD
    for (int i = 0; i < count; ++i) phase_of_split(quadrants[i], rests[i], re[i], im[i]);
  }
};

/// Takes Spins components at a time, which share each phase.
template <class Exec, int Spins>
struct AddField : PhaseBlocks<Exec> {
  using PhaseBlocks<Exec>::block;
  double scale;
  Array<ComplexDouble**> field;

  KOKKOS_FUNCTION void operator()(Index index) const {
    const Amplitudes& t = this->amplitudes;
    const Index begin = index * block;
    const int count = this->count_from(begin);
    const auto g = this->indices(begin);
    for (int first = 0; first < t.spins; first += Spins) {
      double sum_re[Spins][block] = {}, sum_im[Spins][block] = {};
      POTENTIA_UNROLL(4)
      for (Index atom = 0; atom < t.slots.count; ++atom) {
        double re[block], im[block];
        this->phases(atom, g, count, re, im);
        for (int s = 0; s < Spins; ++s) {
          const Index at = this->offset(atom, first + s, begin);
          const double *t_re = t.real + at, *t_im = t.imaginary + at;
          POTENTIA_SIMD
          for (int i = 0; i < count; ++i) {
            sum_re[s][i] += re[i] * t_re[i] - im[i] * t_im[i];
            sum_im[s][i] += re[i] * t_im[i] + im[i] * t_re[i];
          }
        }
      }
      for (int s = 0; s < Spins; ++s)
        for (int i = 0; i < count; ++i)
          field(first + s, t.slab.first + begin + i) += ComplexDouble(scale * sum_re[s][i], scale * sum_im[s][i]);
    }
  }
};

/// With W = conj(V) S_a, the slopes of Re(W T) are Re W and -Im W.
template <class Exec, int Spins>
struct EnergySlopes : PhaseBlocks<Exec> {
  using PhaseBlocks<Exec>::block;

  KOKKOS_FUNCTION void operator()(Index index) const {
    const Amplitudes& t = this->amplitudes;
    const Index begin = index * block;
    const int count = this->count_from(begin);
    const auto g = this->indices(begin);
    for (int first = 0; first < t.spins; first += Spins) {
      double v_re[Spins][block], v_im[Spins][block];
      for (int s = 0; s < Spins; ++s)
        for (int i = 0; i < count; ++i) {
          v_re[s][i] = this->partner_at(first + s, begin)[i];
          v_im[s][i] = this->partner_at(first + s, begin)[this->padded_size + i];
        }
      POTENTIA_UNROLL(4)
      for (Index atom = 0; atom < t.slots.count; ++atom) {
        double re[block], im[block];
        this->phases(atom, g, count, re, im);
        for (int s = 0; s < Spins; ++s) {
          const Index at = this->offset(atom, first + s, begin);
          double *t_re = t.real + at, *t_im = t.imaginary + at;
          POTENTIA_SIMD
          for (int i = 0; i < count; ++i) {
            t_re[i] = v_re[s][i] * re[i] + v_im[s][i] * im[i];
            t_im[i] = v_im[s][i] * re[i] - v_re[s][i] * im[i];
          }
        }
      }
    }
  }
};

/// A team takes one atom and one part of the slab. The force is -sum over G of G Im(conj(V) S_a T_a), and is summed
/// here with Miller indices for G.
template <class Exec>
struct AddForces : PhaseBlocks<Exec> {
  using PhaseBlocks<Exec>::block;
  using Force = Sums<double, 3>;
  static constexpr int threads = vector_form<Exec> ? 1 : 256;
  static constexpr Index part_size = 8192;
  Index all_slots;
  Span<double> partial;  // [part][slot][3]

  KOKKOS_FUNCTION void add_block(Index atom, Index begin, Force& force) const {
    const Amplitudes& t = this->amplitudes;
    const int count = this->count_from(begin);
    const auto g = this->indices(begin);
    double re[block], im[block], terms[block] = {};
    this->phases(atom, g, count, re, im);
    for (int s = 0; s < t.spins; ++s) {
      const double *t_re = t.real + this->offset(atom, s, begin), *t_im = t.imaginary + this->offset(atom, s, begin);
      const double *v_re = this->partner_at(s, begin), *v_im = v_re + this->padded_size;
      POTENTIA_SIMD
      for (int i = 0; i < count; ++i)
        terms[i] += v_im[i] * (re[i] * t_re[i] - im[i] * t_im[i]) - v_re[i] * (re[i] * t_im[i] + im[i] * t_re[i]);
    }
    for (int c = 0; c < 3; ++c) {
      if constexpr (block == 1)
        force[c] += terms[0] * g.along[c][0];
      else
        force[c] += vector_sum(count, [&](Index i) { return terms[i] * g.along[c][i]; });
    }
  }

  KOKKOS_FUNCTION void add_to_part(Index part, Index atom, const Force& force) const {
    for (int c = 0; c < 3; ++c) partial((part * all_slots + this->amplitudes.slots.first + atom) * 3 + c) += force[c];
  }

  /// The whole slab for every atom, on the calling thread.
  void add_slab(Index part) const {
    for (Index atom = 0; atom < this->amplitudes.slots.count; ++atom) {
      Force force;
      for (Index index = 0; index < this->blocks(); ++index) add_block(atom, index * block, force);
      add_to_part(part, atom, force);
    }
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Range slots = this->amplitudes.slots;
    const Index atom = team.league_rank() % slots.count, part = team.league_rank() / slots.count;
    const Index first = part * (part_size / block);
    Force force;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, lesser(part_size / block, this->blocks() - first)),
        [&](Index index, Force& sum) { add_block(atom, (first + index) * block, sum); }, Merge<Force>(force));
    if (team.team_rank() == 0) add_to_part(part, atom, force);
  }
};

}  // namespace potentia::detail::augmentation
