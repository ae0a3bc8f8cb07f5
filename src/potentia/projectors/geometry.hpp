// Checks of a crystal's cell, atoms and G-vectors, for every class that takes them.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>
#include <potentia/projectors.hpp>

namespace potentia::detail::projectors {

inline void check_positions(const char* owner, const std::vector<Vec3>& positions, std::size_t atoms) {
  if (positions.size() != atoms)
    fail("potentia::", owner, ": ", atoms, " species for ", positions.size(), " positions");
  for (std::size_t a = 0; a < atoms; ++a)
    if (!(norm(positions[a]) <= 1e6))
      fail("potentia::", owner, ": the position of atom ", a, " must be finite and within 1e6 cells");
}

inline void check_atoms(const char* owner, const ProjectorAtoms& atoms, std::size_t species) {
  if (!spans_space(atoms.cell)) fail("potentia::", owner, ": the cell vectors must be finite and independent");
  check_positions(owner, atoms.positions, atoms.species.size());
  for (std::size_t a = 0; a < atoms.species.size(); ++a)
    if (atoms.species[a] < 0 || atoms.species[a] >= static_cast<int>(species))
      fail("potentia::", owner, ": atom ", a, " has species ", atoms.species[a], ", but there are ", species);
}

/// With the 2 pi.
inline Matrix reciprocal_of(const Mat3& cell) {
  Mat3 vectors = dual(cell);
  for (Vec3& vector : vectors) vector = scaled(vector, 2 * pi);
  return Matrix(vectors);
}

/// Finds the opposite of the first G-vector that is not zero.
struct FindOpposite {
  Array<const int**> miller;
  KOKKOS_FUNCTION void operator()(Index g, FirstRow& found) const {
    const Index first = miller(0, 0) == 0 && miller(0, 1) == 0 && miller(0, 2) == 0 ? 1 : 0;
    bool is_opposite = g > first;
    for (int c = 0; c < 3; ++c) is_opposite = is_opposite && Index{miller(g, c)} + miller(first, c) == 0;
    if (is_opposite) found.note(g);
  }
};

/// Catches a whole sphere that is given as a half one, which would double every sum. Waits.
template <class Exec>
void check_half_sphere(const Exec& exec, const char* owner, const Array<const int**>& miller) {
  const auto opposite =
      reduce<FirstRow>("potentia::projectors::half_sphere", exec, length(miller), FindOpposite{miller});
  if (opposite.found())
    fail("potentia::", owner, ": a half sphere holds only one of G and -G, but G-vector ", opposite.row,
         " is the opposite of an earlier one");
}

}  // namespace potentia::detail::projectors
