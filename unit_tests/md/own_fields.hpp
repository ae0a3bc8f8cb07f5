// Force fields as a caller would write them, with public names only.
#pragma once

#include <potentia/force_field.hpp>

namespace potentia::test {

template <class Exec, class Work>
void for_atoms(const Exec& exec, std::int64_t count, const Work& work) {
  Kokkos::parallel_for("potentia::test::field", Kokkos::RangePolicy<typename Exec::execution_space>(exec, 0, count),
                       work);
}

/// Shifted to zero at the cutoff. A pair's depth grows with the sum of its types.
template <class Exec>
struct LennardJones : ForceField<Exec> {
  struct Law {
    double depth = 0.2, sigma = 2.3, cutoff = 5.5;

    KOKKOS_FUNCTION double sixth(double r) const { return pow(sigma / r, 6); }
    KOKKOS_FUNCTION double energy(double r, int types) const {
      return 4 * depth * (1 + 0.25 * types) * (sixth(r) * (sixth(r) - 1) - sixth(cutoff) * (sixth(cutoff) - 1));
    }
    KOKKOS_FUNCTION double slope(double r, int types) const {
      return -24 * depth * (1 + 0.25 * types) * sixth(r) * (2 * sixth(r) - 1) / r;
    }
  } law;

  double cutoff() const override { return law.cutoff; }
  bool conserves_momentum() const override { return true; }
  void compute(const Exec& exec, const FieldAtoms<Exec>& atoms, const FieldSums<Exec>& sums) override {
    const Law pairs = law;
    for_atoms(
        exec, atoms.count, KOKKOS_LAMBDA(std::int64_t i) {
          for (const Neighbor& other : atoms.neighbors(i)) {
            const int types = atoms.types(i) + atoms.types(other.atom);
            sums.add_pair(i, other, pairs.energy(other.r, types), pairs.slope(other.r, types));
          }
        });
  }
};

/// A spring from each atom to one point.
template <class Exec>
struct Trap : ForceField<Exec> {
  double stiffness = 0.01, x = 1;

  bool conserves_momentum() const override { return false; }
  void compute(const Exec& exec, const FieldAtoms<Exec>& atoms, const FieldSums<Exec>& sums) override {
    const double k = stiffness, at = x;
    for_atoms(
        exec, atoms.count, KOKKOS_LAMBDA(std::int64_t i) {
          const Separation way = atoms.separation(i, at, 0, 0);
          sums.add_central(i, way, k * way.r * way.r / 2, k * way.r);
        });
  }
};

/// The same force along x on all atoms, which grows with time.
template <class Exec>
struct Push : ForceField<Exec> {
  double force = 0, rate = 0;

  bool conserves_momentum() const override { return false; }
  void compute(const Exec& exec, const FieldAtoms<Exec>& atoms, const FieldSums<Exec>& sums) override {
    const double now = force + rate * atoms.time;
    for_atoms(
        exec, atoms.count, KOKKOS_LAMBDA(std::int64_t i) {
          sums.forces(i, 0) += now;
          sums.energies(i) -= now * atoms.positions(i, 0);
        });
  }
};

}  // namespace potentia::test
