// Potentials as tuples of plain values. A pickle holds the numbers themselves, so that it opens where the files are
// gone or have changed. Stored pickles must stay readable, so these tuples never change; their lengths tell them apart.
#pragma once

#include <python/metals.hpp>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

namespace potentia::python::pickles {

using Tables = std::vector<std::vector<double>>;
using EamElementValues = std::tuple<std::string, double, std::vector<double>, Tables, Tables, Tables, Tables>;
using EamValues = std::tuple<Names, std::string, std::array<double, 4>, std::vector<EamElementValues>>;

using ReferenceValues = std::tuple<int, std::array<double, 7>, bool, bool>;
using MeamElementValues = std::tuple<std::string, double, int, ReferenceValues, double, std::array<double, 4>,
                                     std::array<double, 3>, double, int>;
using Alloys = std::vector<std::pair<std::array<int, 2>, ReferenceValues>>;
using Screenings = std::vector<std::pair<std::array<int, 3>, std::array<double, 2>>>;
using MeamSettings = std::tuple<double, double, int, int, bool, bool, bool, bool, double>;
using MeamValues = std::tuple<Names, std::string, std::vector<MeamElementValues>, Alloys, Screenings, MeamSettings>;

/// Each starts with the chosen elements and the precision.
using Values = std::variant<EamValues, MeamValues>;

inline Values values_of(const Names& chosen, const std::string& precision, const EamPotential& p) {
  std::vector<EamElementValues> elements;
  elements.reserve(p.elements.size());
  for (const EamElement& e : p.elements)
    elements.emplace_back(e.name, e.mass, e.embedding, e.density, e.pair, e.dipole, e.quadrupole);
  return EamValues{chosen, precision, {p.dr, p.drho, p.cutoff, p.rho_max}, elements};
}

inline setup::Potential potential_of(const EamValues& values) {
  const auto& [chosen, precision, grids, elements] = values;
  EamPotential potential{{}, grids[0], grids[1], grids[2], grids[3]};
  for (const auto& [name, mass, embedding, density, pair, dipole, quadrupole] : elements)
    potential.elements.push_back({name, mass, embedding, density, pair, dipole, quadrupole});
  return potential;
}

// The bindings below name every member, so that one more is an error until it is pickled too.

inline ReferenceValues values_of(const MeamReference& reference) {
  const auto& [lattice, energy, re, alpha, attrac, repuls, second_neighbors, zbl, theta, delta] = reference;
  return {static_cast<int>(lattice), {energy, re, alpha, attrac, repuls, theta, delta}, second_neighbors, zbl};
}

inline MeamReference reference_of(const ReferenceValues& values) {
  const auto& [lattice, numbers, second_neighbors, zbl] = values;
  const auto& [energy, re, alpha, attrac, repuls, theta, delta] = numbers;
  return {static_cast<MeamLattice>(lattice), energy, re, alpha, attrac, repuls, second_neighbors, zbl, theta, delta};
}

inline Values values_of(const Names& chosen, const std::string& precision, const MeamPotential& potential) {
  const auto& [elements, alloys, screening, rc, delr, erose_form, ialloy, augt1, mixture_ref_t, emb_lin_neg, bkgd_dyn,
               gsmooth_factor] = potential;
  MeamValues values{
      chosen, precision, {},
      {},     {},        {rc, delr, erose_form, ialloy, augt1, mixture_ref_t, emb_lin_neg, bkgd_dyn, gsmooth_factor}};
  for (const auto& [name, mass, number, reference, embedding_scale, beta, t, density_scale, ibar] : elements)
    std::get<2>(values).emplace_back(name, mass, number, values_of(reference), embedding_scale, beta, t, density_scale,
                                     ibar);
  for (const auto& [pair, reference] : alloys) std::get<Alloys>(values).emplace_back(pair, values_of(reference));
  for (const auto& [triple, limits] : screening)
    std::get<Screenings>(values).emplace_back(triple, std::array{limits.c_min, limits.c_max});
  return values;
}

inline setup::Potential potential_of(const MeamValues& values) {
  const auto& [chosen, precision, elements, alloys, screening, settings] = values;
  auto potential = std::apply([](auto... setting) { return MeamPotential{{}, {}, {}, setting...}; }, settings);
  for (const auto& [name, mass, number, reference, embedding_scale, beta, t, density_scale, ibar] : elements)
    potential.elements.push_back(
        {name, mass, number, reference_of(reference), embedding_scale, beta, t, density_scale, ibar});
  for (const auto& [pair, reference] : alloys) potential.alloys[pair] = reference_of(reference);
  for (const auto& [triple, limits] : screening) potential.screening[triple] = {limits[0], limits[1]};
  return potential;
}

inline Values pickle(const ChosenPotential& chosen) {
  const std::string& precision = setup::force_precisions.name_of(chosen.precision);
  return std::visit([&](const auto& kind) { return values_of(chosen.elements, precision, kind); }, chosen.potential);
}

inline void unpickle(ChosenPotential& self, const Values& values) {
  ChosenPotential chosen;
  std::visit(
      [&](const auto& kind) {
        chosen.elements = std::get<0>(kind);
        chosen.precision = setup::force_precisions.at(std::get<1>(kind));
        chosen.potential = potential_of(kind);
      },
      values);
  new (&self) ChosenPotential(std::move(chosen));
}

}  // namespace potentia::python::pickles
