// Forces of the caller's own, which Dynamics and Relaxation take in place of a potential or beside one.
#pragma once

#include <potentia/neighbors/rows.hpp>

#include <cstdint>

namespace potentia {

/// The way from an atom to a point, in angstrom.
struct Separation {
  double d[3];
  double r;  ///< The length of d.
};

/// The way from an atom to another, or to a periodic image of any atom.
struct Neighbor : Separation {
  std::int64_t atom;
};

namespace detail {

template <class Exec, class Data>
using FieldView = Kokkos::View<Data, Kokkos::LayoutRight, typename Exec::memory_space, Unmanaged>;

/// A full NeighborList, with the positions that its entries refer to.
struct WalkedList {
  neighbors::NeighborRows rows;
  const int* slot_of_atom = nullptr;
  const Packet<double, 4>* sites = nullptr;  // [slot]: the position within the cell, and the atom's number
  double cutoff = 0;
};

/// One atom's neighbours within the cutoff, as a range that is its own iterator.
template <bool VectorForm>
class NeighborWalk {
 public:
  struct End {};

  KOKKOS_FORCEINLINE_FUNCTION NeighborWalk(const WalkedList& list, Index atom) : list_(&list) {
    if (list.cutoff == 0) return;
    const Index slot = list.slot_of_atom[atom];
    row_ = list.rows.row<VectorForm>(slot);
    for (int v = 0; v < 3; ++v) own_[v] = list.sites[slot][v];
    find_neighbor();
  }

  KOKKOS_FORCEINLINE_FUNCTION NeighborWalk begin() const { return *this; }
  KOKKOS_FORCEINLINE_FUNCTION End end() const { return {}; }
  KOKKOS_FORCEINLINE_FUNCTION bool operator!=(End /*end*/) const { return place_ < row_.count; }
  KOKKOS_FORCEINLINE_FUNCTION const Neighbor& operator*() const { return found_; }
  KOKKOS_FORCEINLINE_FUNCTION void operator++() { ++place_, find_neighbor(); }

 private:
  /// Stops at the first entry from `place_` on that is within the cutoff.
  KOKKOS_FORCEINLINE_FUNCTION void find_neighbor() {
    constexpr int lanes = VectorForm ? 1 : neighbors::device_lanes_per_atom;
    for (; place_ < row_.count; ++place_) {
      const auto entry = static_cast<std::uint32_t>(row_.first[place_ / lanes * row_.step + place_ % lanes]);
      const Packet<double, 4> site = list_->sites[entry & list_->rows.slot_mask];
      const Packet<double, 4> image = list_->rows.images(entry >> list_->rows.image_shift);
      double square = 0;
      for (int v = 0; v < 3; ++v) {
        found_.d[v] = site[v] - own_[v] + image[v];
        square += found_.d[v] * found_.d[v];
      }
      if (square >= list_->cutoff * list_->cutoff) continue;
      found_.r = sqrt(square);
      found_.atom = static_cast<std::int64_t>(site[3]);
      return;
    }
  }

  const WalkedList* list_;
  neighbors::NeighborRow row_{};
  int place_ = 0;
  double own_[3] = {};
  Neighbor found_{};
};

template <class Exec>
class CallerForces;

}  // namespace detail

/// The atoms that a ForceField acts on, in the caller's order. A kernel takes a copy, which is valid during compute().
template <class Exec = Kokkos::DefaultExecutionSpace>
class FieldAtoms {
 public:
  std::int64_t count = 0;
  detail::FieldView<Exec, const double* [3]> positions;  ///< They are never wrapped into the cell.
  detail::FieldView<Exec, const int*> types;             ///< Indices into the structure's type names.
  Cell cell;                                             ///< For host code only.
  /// The step and the time in ps at which the atoms are here. In a relaxation they stay those of the start.
  std::int64_t step = 0;
  double time = 0;

  /// A range of each Neighbor that is nearer than the field's cutoff. Every pair shows from both of its ends.
  KOKKOS_FORCEINLINE_FUNCTION detail::NeighborWalk<detail::vector_form<Exec>> neighbors(std::int64_t atom) const {
    return {list_, atom};
  }

  /// To the periodic image of a point that lies in a cell centred on the atom. If any image is within half the cell's
  /// thickness, it is that one.
  KOKKOS_FUNCTION Separation separation(std::int64_t atom, double x, double y, double z) const {
    Separation way{{x - positions(atom, 0), y - positions(atom, 1), z - positions(atom, 2)}, 0};
    double cells[3];
    for (int c = 0; c < 3; ++c) cells[c] = rint(to_cells_.dot(c, way.d));
    for (int v = 0; v < 3; ++v) way.d[v] -= frame_.combine(cells, v);
    way.r = sqrt(way.d[0] * way.d[0] + way.d[1] * way.d[1] + way.d[2] * way.d[2]);
    return way;
  }

 private:
  friend class detail::CallerForces<Exec>;
  detail::WalkedList list_;
  detail::Matrix frame_, to_cells_;  // the second has rows of zeros for open axes
};

/// What a ForceField adds its part to. No call is atomic, so let one thread add to each atom.
template <class Exec = Kokkos::DefaultExecutionSpace>
struct FieldSums {
  detail::FieldView<Exec, double* [3]> forces;
  detail::FieldView<Exec, double*> energies;     ///< The total energy is their sum, and the total virial likewise.
  detail::FieldView<Exec, double* [6]> virials;  ///< As in ForceTotals.
  bool needs_only_forces = false;                ///< On most steps, nothing reads the other two.

  /// Adds the atom's force, and its half of the energy and the virial, of a pair with that energy and `slope` dE/dr.
  KOKKOS_FORCEINLINE_FUNCTION void add_pair(std::int64_t atom, const Separation& way, double energy,
                                            double slope) const {
    add(atom, way, energy, slope, 0.5);
  }
  /// The same between an atom and a point that is no atom. The atom gets all of the energy and the virial.
  KOKKOS_FORCEINLINE_FUNCTION void add_central(std::int64_t atom, const Separation& way, double energy,
                                               double slope) const {
    add(atom, way, energy, slope, 1);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void add(std::int64_t atom, const Separation& way, double energy, double slope,
                                       double share) const {
    const double pull = slope == 0 ? 0 : slope / way.r, x = way.d[0], y = way.d[1], z = way.d[2];
    for (int v = 0; v < 3; ++v) forces(atom, v) += pull * way.d[v];
    if (needs_only_forces) return;
    energies(atom) += share * energy;
    const double products[6] = {x * x, y * y, z * z, x * y, x * z, y * z};
    for (int k = 0; k < 6; ++k) virials(atom, k) -= share * pull * products[k];
  }
};

/// Derive from this. A run keeps a reference, so the field must outlive it or be removed. The field may change in any
/// way between the run's calls, since each call that needs forces begins with a compute().
template <class Exec = Kokkos::DefaultExecutionSpace>
class ForceField {
 public:
  virtual ~ForceField() = default;

  /// The range of FieldAtoms::neighbors(), in angstrom. With zero there are no neighbours, and no list is built.
  virtual double cutoff() const { return 0; }
  /// True for forces between the atoms, and false for any from outside, such as a wall's. It decides the temperature's
  /// degrees of freedom, and how the centre of mass is held.
  virtual bool conserves_momentum() const = 0;
  /// Queues its kernels on `exec`, and need not wait. It may be called several times for one step.
  virtual void compute(const Exec& exec, const FieldAtoms<Exec>& atoms, const FieldSums<Exec>& sums) = 0;
};

}  // namespace potentia
