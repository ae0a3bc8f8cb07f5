// Decides which of two ranks computes a pair that crosses between them.
//
// Each rank has a place: the middle of its part of the box. A ghost has the place of its owner, moved to its periodic
// image. A rank takes the pairs with those ghosts whose place comes after its own. Places are exact numbers that travel
// with the ghosts. So the two ranks always agree, whatever the rounding of positions and however the box is divided.
#pragma once

#include <array>
#include <vector>

namespace LAMMPS_NS {
class LAMMPS;
}

namespace potentia::lammps {

class GhostSides {
 public:
  /// The values that an atom has in the buffers.
  static constexpr int width = 4;

  /// Comes before a forward exchange with the next two calls.
  void begin(const LAMMPS_NS::LAMMPS& lammps);
  /// `shift` counts the box vectors that LAMMPS adds to these atoms. It is null if there are none.
  void pack(int count, const int* atoms, double* buffer, const int* shift) const;
  void unpack(int count, int first, const double* buffer);

  /// Whether another rank, or another image of this one, computes the pairs with a ghost.
  bool is_left_to_owner(std::size_t atom) const { return places_[atom - owned_] < own_; }

 private:
  using Place = std::array<double, width>;  // z, y and x in box vectors, and then the rank, which breaks any tie

  Place own_{};
  int owned_ = 0;
  std::vector<Place> places_;  // [ghost]
};

}  // namespace potentia::lammps
