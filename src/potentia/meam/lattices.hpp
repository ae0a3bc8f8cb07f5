// The geometry of the reference structures. The reader uses this too, so it needs no Kokkos.
#pragma once

#include <potentia/meam/potential.hpp>

#include <cmath>
#include <string_view>

namespace potentia::detail::meam {

struct LatticeFacts {
  std::string_view name;
  int neighbors;      ///< Z
  double re_squared;  ///< In units of a library's lattice constant. It is zero if no library may name the lattice.
  int second_neighbors;
  double ratio_squared;  ///< Of their distance to that of the first. In zig and tri it depends on the angle.
  int screeners;         ///< The atoms that screen a pair of second neighbours.
};

/// In the order of MeamLattice. The "second" neighbours of dia3 are diamond's third.
inline constexpr LatticeFacts lattices[] = {
    {"fcc", 12, 1. / 2, 6, 2, 4},
    {"bcc", 8, 3. / 4, 6, 4. / 3, 4},
    {"hcp", 12, 1, 6, 2, 4},
    {"sc", 6, 1, 12, 2, 2},
    {"dia", 4, 3. / 16, 12, 8. / 3, 1},
    {"dia3", 4, 3. / 16, 12, 11. / 3, 4},
    {"dim", 1, 1, 0, 1, 0},
    {"lin", 2, 1, 0, 1, 0},
    {"zig", 2, 1, 2, 0, 1},
    {"tri", 2, 1, 1, 0, 2},  // In space one atom screens the two ends, but LAMMPS counts it twice.
    {"b1", 6, 0, 12, 2, 2},
    {"b2", 8, 0, 6, 4. / 3, 4},
    {"c11", 10, 0, 0, 1, 0},
    {"l12", 12, 0, 6, 2, 4},
    {"ch4", 4, 0, 0, 1, 0}};

inline const LatticeFacts& facts_of(MeamLattice lattice) { return lattices[static_cast<int>(lattice)]; }

/// For l = 1 to 3.
using Angular = std::array<double, 3>;

inline double half_angle(const MeamReference& reference) { return reference.theta * std::acos(-1.0) / 360; }

inline constexpr Angular dimer_shape{1, 2. / 3, 2. / 5};

/// The square of the partial density rho_l at a site, if each first neighbour gives a density of one. For ch4 and tri,
/// that site is the centre.
inline Angular shape_factors(const MeamReference& reference) {
  switch (reference.lattice) {
    case MeamLattice::hcp:
      return {0, 0, 1. / 3};
    case MeamLattice::dia:
    case MeamLattice::dia3:
    case MeamLattice::ch4:
      return {0, 0, 32. / 9};
    case MeamLattice::dim:
      return dimer_shape;
    case MeamLattice::lin:
      return {0, 8. / 3, 0};
    case MeamLattice::zig:
    case MeamLattice::tri: {
      // Each of the four ordered pairs of bonds adds a Legendre polynomial of its angle.
      const double c = std::cos(2 * half_angle(reference));
      return {2 * (1 + c), 2 * (1. / 3 + c * c), 2 * (2. / 5 + c * (c * c - 3. / 5))};
    }
    default:
      return {};
  }
}

/// Rises from 0 at x = 0 to 1 at x = 1.
inline double smooth_rise(double x) { return x >= 1 ? 1 : x <= 0 ? 0 : std::pow(1 - std::pow(1 - x, 4), 2); }

/// How much of a pair a third atom lets through, where `c` is the parameter of the ellipse that it lies on.
inline double transmission(double c, const MeamScreening& limits) {
  return smooth_rise((c - limits.c_min) / (limits.c_max - limits.c_min));
}

/// The second neighbours of a site.
struct SecondShell {
  double ratio = 1;  ///< Of their distance to that of the first.
  double count = 0;  ///< Each counts as far as it is not screened.
};

inline SecondShell second_shell(const MeamReference& reference, const MeamScreening& limits) {
  const LatticeFacts& facts = facts_of(reference.lattice);
  const double ratio = facts.ratio_squared > 0 ? std::sqrt(facts.ratio_squared) : 2 * std::sin(half_angle(reference));
  const double c = reference.lattice == MeamLattice::dia3 ? 1 : 4 / (ratio * ratio) - 1;
  return {ratio, facts.second_neighbors * std::pow(transmission(c, limits), facts.screeners)};
}

}  // namespace potentia::detail::meam
