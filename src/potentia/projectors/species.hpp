// The rows of a species: their order, and its D and Q over them.
#pragma once

#include <potentia/projectors/harmonics.hpp>
#include <potentia/projectors/overlap.hpp>
#include <potentia/projectors/transform_table.hpp>

#include <set>

namespace potentia::detail::projectors {

/// One row of the type table.
struct TypeRow {
  int function;  // counted over all species
  int l, m;
  double norm;
};

struct SpeciesRows {
  int first, count;          // in the type table
  std::vector<double> d, q;  // [row][row]
  std::string element;
  bool has_spin_orbit;
};

/// Picks D or Q.
using SpeciesMatrix = std::vector<double> SpeciesRows::*;

inline void check_projectors(const SpeciesCheck& check, const Pseudopotential& species, Quadrature quadrature) {
  const std::size_t n = species.projectors.size();
  check.require(species.d.size() == n * n, "d has ", species.d.size(), " values, expected ", n * n);
  check.require(species.q.empty() || species.q.size() == n * n, "q has ", species.q.size(), " values, expected ",
                n * n);
  check.require(SpeciesCheck::all_finite(species.d) && SpeciesCheck::all_finite(species.q), "d and q must be finite");
  if (n > 0) check.require_mesh(quadrature);
  check.require(species.projector_points >= 0 && species.projector_points <= static_cast<Index>(species.mesh.size()),
                "projector_points is ", species.projector_points, ", but the mesh has ", species.mesh.size());
  for (const RadialProjector& projector : species.projectors) {
    check.require(projector.l >= 0 && projector.l <= largest_l, "l is ", projector.l, ", expected 0 to ", largest_l);
    check.require_function("a projector", projector.r_beta);
    check.require_function("a projector", projector.tail);
    check.require(!has_spin_orbit(species) || couples_to(projector.l, projector.j), "a projector has l = ", projector.l,
                  " and j = ", projector.j);
  }
}

inline void check_charges(const SpeciesCheck& check, const Pseudopotential& species) {
  std::set<std::array<int, 3>> seen;
  for (const auto& [first, second, l, values] : species.charges) {
    const std::string name = concatenate("the charge of projectors ", first, " and ", second, " with L = ", l);
    check.require(0 <= first && first <= second && second < static_cast<int>(species.projectors.size()), name,
                  " needs 0 <= first <= second < ", species.projectors.size());
    const int a = species.projectors[first].l, b = species.projectors[second].l;
    check.require(l >= std::abs(a - b) && l <= a + b && (a + b + l) % 2 == 0, name, " does not fit their l");
    check.require(seen.insert({first, second, l}).second, name, " is given twice");
    check.require_function(name.c_str(), values);
  }
}

/// Appends the species' rows to the type table's, and spreads its D and the given Q over equal l and m.
inline SpeciesRows expand(const Pseudopotential& species, const std::vector<double>& q, int first_function,
                          std::vector<TypeRow>& rows) {
  SpeciesRows result{static_cast<int>(rows.size()), 0, {}, {}, species.element, has_spin_orbit(species)};
  const auto n = static_cast<int>(species.projectors.size());
  for (int i = 0; i < n; ++i)
    for (int l = species.projectors[i].l, m = -l; m <= l; ++m)
      rows.push_back({first_function + i, l, m, harmonic_norm(l, m)});
  result.count = static_cast<int>(rows.size()) - result.first;
  for (auto a = rows.begin() + result.first; a != rows.end(); ++a)
    for (auto b = rows.begin() + result.first; b != rows.end(); ++b) {
      const bool coupled = a->l == b->l && a->m == b->m;
      const int at = (a->function - first_function) * n + b->function - first_function;
      result.d.push_back(coupled ? species.d[at] : 0);
      result.q.push_back(coupled && !q.empty() ? q[at] : 0);
    }
  return result;
}

/// D or Q of each atom's species, as [atom][width][width] with zeros for padding.
inline std::vector<double> per_atom(const std::vector<SpeciesRows>& types, const std::vector<int>& species, Index width,
                                    SpeciesMatrix which) {
  std::vector<double> values(species.size() * width * width, 0.0);
  for (Index a = 0; a < static_cast<Index>(species.size()); ++a) {
    const SpeciesRows& type = types[species[a]];
    for (Index i = 0; i < Index{type.count} * type.count; ++i)
      values[(a * width + i / type.count) * width + i % type.count] = (type.*which)[i];
  }
  return values;
}

}  // namespace potentia::detail::projectors
