// Sums that hold the atoms' phases S_a(G): over atoms for a field, and over G for forces and stress.
//
// They all concern X(G) = sum over atoms of S_a(G) T_a(G). The amplitudes T come from the caller, a slab of G-vectors
// at a time. Forces and stress are those of E = sum over G of conj(V(G)) X(G), where V is called the partner. Atoms are
// sorted by species, and an atom's place in that order is its slot.
#pragma once

#include <potentia/augmentation/rank_sum.hpp>
#include <potentia/augmentation/worker.hpp>
#include <potentia/core/buffer.hpp>
#include <potentia/core/math.hpp>

namespace potentia::detail::augmentation {

using ComplexDouble = Kokkos::complex<double>;

/// Slabs start at multiples of this, and arrays over G are padded to one, so that vector loops need no remainder.
inline constexpr Index slab_unit = 16;
inline Index padded(Index count) { return ceil_div(count, slab_unit) * slab_unit; }

struct Range {
  Index first, count;
};

struct GVectors {
  const double* miller[3];
  Matrix reciprocal;

  KOKKOS_FORCEINLINE_FUNCTION double cartesian(Index g, int axis) const {
    const double fractional[3] = {miller[0][g], miller[1][g], miller[2][g]};
    return reciprocal.combine(fractional, axis);
  }
  KOKKOS_FORCEINLINE_FUNCTION double length(Index g) const {
    return sqrt(cartesian(g, 0) * cartesian(g, 0) + cartesian(g, 1) * cartesian(g, 1) +
                cartesian(g, 2) * cartesian(g, 2));
  }
};

/// A complex number for each of some atoms, each spin and each G-vector of a slab. The rows, spins * atom + spin, lie
/// `stride` apart. With a stride of 0, all atoms share one row.
struct Amplitudes {
  Range slots, slab;
  int spins;
  double *real, *imaginary;
  Index stride;
};

template <class Exec>
struct PhaseBlocks;

template <class Exec>
class StructureSums {
 public:
  /// `owner` is the class that errors name. Waits.
  StructureSums(const Exec& exec, const char* owner, const ProjectorAtoms& atoms, std::size_t species,
                const Array<const int**>& miller, bool half_sphere);
  void set_positions(const Exec& exec, const std::vector<Vec3>& positions);

  Index size() const { return size_; }
  Index atoms() const { return atom_of_slot_.size(); }
  double volume() const { return volume_; }
  double longest_g() const { return longest_g_; }
  Range slots_of(std::size_t species) const { return slots_[species]; }
  Span<const int> atom_of_slot() const { return *atom_of_slot_; }
  GVectors g_vectors() const;

  void clear_field(const Exec& exec, const Array<ComplexDouble**>& field) const;
  /// Adds these atoms' part of X, times `scale`, to field[spin][G].
  void add_field(const Worker<Exec>& worker, const Amplitudes& amplitudes, double scale,
                 const Array<ComplexDouble**>& field) const;

  /// Keeps a copy of partner[spin][G] for the calls below. On a half sphere, each G but 0 counts twice in it.
  void set_partner(const Exec& exec, const Array<const ComplexDouble**>& partner);
  /// Overwrites `slopes` with the derivatives of E by the amplitudes' real and imaginary parts.
  void energy_slopes(const Worker<Exec>& worker, const Amplitudes& slopes) const;

  /// Forces are summed by calls to add_forces() between these two. No slab may be longer than `slab`, and
  /// `threads` is the number of workers that are single threads.
  void start_forces(const Exec& exec, Index slab, Index threads = 0);
  void add_forces(const Worker<Exec>& worker, const Amplitudes& amplitudes);
  void finish_forces(const Exec& exec, const Array<double**>& forces);

  /// A function of an axis and a field. It overwrites the field with X, where each T is replaced by its derivative by
  /// that component of G.
  using FieldOfSlopes = std::function<void(int axis, const Array<ComplexDouble**>& field)>;
  /// dE/dstrain over the volume, at a fixed V(G). Waits.
  Mat3 stress(const Exec& exec, const FieldOfSlopes& fill);
  /// E, for a function that overwrites a field with X. Waits.
  double energy(const Exec& exec, const std::function<void(const Array<ComplexDouble**>& field)>& fill);

  RankSum<Exec> ranks;

 private:
  PhaseBlocks<Exec> blocks_of(const Amplitudes& amplitudes) const;
  Array<ComplexDouble**> own_field(const Exec& exec);
  /// The terms of E for the own field, summed with the weights G_x, G_y, G_z and 1.
  std::vector<double> moments(const Exec& exec);

  const char* owner_;
  bool half_sphere_;
  Index size_, spins_ = 0, force_parts_ = 0;
  double volume_ = 0, longest_g_ = 0;
  Matrix reciprocal_;
  std::vector<Range> slots_;
  std::vector<int> order_;  // atom_of_slot, on the host
  Buffer<Exec, int> atom_of_slot_{"potentia::augmentation::atom_of_slot"};
  Buffer<Exec, double> positions_{"potentia::augmentation::positions"};
  Buffer<Exec, double> miller_{"potentia::augmentation::miller"};
  Buffer<Exec, double> partner_{"potentia::augmentation::partner"};  // [spin][real, imaginary][G]
  Buffer<Exec, double> partial_forces_{"potentia::augmentation::partial_forces"};
  Buffer<Exec, double> forces_{"potentia::augmentation::forces"};
  Buffer<Exec, double> moments_{"potentia::augmentation::moments"};
  Buffer<Exec, ComplexDouble> field_{"potentia::augmentation::field"};
};

}  // namespace potentia::detail::augmentation
