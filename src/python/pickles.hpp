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
/// An overlay's two radii, and the strength and screening length for each pair of elements.
using ZblValues = std::tuple<double, double, std::vector<std::vector<std::array<double, 2>>>>;
using EamZblValues = std::tuple<Names, std::string, std::array<double, 4>, std::vector<EamElementValues>, ZblValues>;
/// The name, the mass, the numbers of points, drho, dr and the cutoff, and the three tables.
using FuncflValues = std::tuple<std::string, double, std::array<std::int64_t, 2>, std::array<double, 3>,
                                std::array<std::vector<double>, 3>>;

using ReferenceValues = std::tuple<int, std::array<double, 7>, bool, bool>;
using MeamElementValues = std::tuple<std::string, double, int, ReferenceValues, double, std::array<double, 4>,
                                     std::array<double, 3>, double, int>;
using Alloys = std::vector<std::pair<std::array<int, 2>, ReferenceValues>>;
using Screenings = std::vector<std::pair<std::array<int, 3>, std::array<double, 2>>>;
using MeamSettings = std::tuple<double, double, int, int, bool, bool, bool, bool, double>;
using MeamValues = std::tuple<Names, std::string, std::vector<MeamElementValues>, Alloys, Screenings, MeamSettings>;

/// Each starts with the chosen elements and the precision.
using Values = std::variant<EamValues, MeamValues, EamZblValues>;
/// For all elements, of which none is chosen. Funcfl files stay apart, since their mixture depends on the choice.
using WholeValues = std::variant<Values, std::vector<FuncflValues>>;

inline Values values_of(const Names& chosen, const std::string& precision, const EamPotential& p) {
  std::vector<EamElementValues> elements;
  elements.reserve(p.elements.size());
  for (const EamElement& e : p.elements)
    elements.emplace_back(e.name, e.mass, e.embedding, e.density, e.pair, e.dipole, e.quadrupole);
  const std::array grids{p.dr, p.drho, p.cutoff, p.rho_max};
  if (p.zbl.pairs.empty()) return EamValues{chosen, precision, grids, std::move(elements)};
  ZblValues zbl{p.zbl.inner, p.zbl.outer, {}};
  for (const std::vector<ZblPair>& pairs : p.zbl.pairs) {
    auto& row = std::get<2>(zbl).emplace_back();
    for (const auto& [strength, screening_length] : pairs) row.push_back({strength, screening_length});
  }
  return EamZblValues{chosen, precision, grids, std::move(elements), zbl};
}

inline EamPotential potential_of(const EamValues& values) {
  const auto& [chosen, precision, grids, elements] = values;
  EamPotential potential{{}, grids[0], grids[1], grids[2], grids[3]};
  for (const auto& [name, mass, embedding, density, pair, dipole, quadrupole] : elements)
    potential.elements.push_back({name, mass, embedding, density, pair, dipole, quadrupole});
  return potential;
}

inline EamPotential potential_of(const EamZblValues& values) {
  const auto& [chosen, precision, grids, elements, zbl] = values;
  EamPotential potential = potential_of(EamValues{chosen, precision, grids, elements});
  potential.zbl = {std::get<0>(zbl), std::get<1>(zbl)};
  for (const auto& row : std::get<2>(zbl)) {
    std::vector<ZblPair>& pairs = potential.zbl.pairs.emplace_back();
    for (const auto& [strength, screening_length] : row) pairs.push_back({strength, screening_length});
  }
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

inline MeamPotential potential_of(const MeamValues& values) {
  const auto& [chosen, precision, elements, alloys, screening, settings] = values;
  auto potential = std::apply([](auto... setting) { return MeamPotential{{}, {}, {}, setting...}; }, settings);
  for (const auto& [name, mass, number, reference, embedding_scale, beta, t, density_scale, ibar] : elements)
    potential.elements.push_back(
        {name, mass, number, reference_of(reference), embedding_scale, beta, t, density_scale, ibar});
  for (const auto& [pair, reference] : alloys) potential.alloys[pair] = reference_of(reference);
  for (const auto& [triple, limits] : screening) potential.screening[triple] = {limits[0], limits[1]};
  return potential;
}

inline WholeValues whole_values_of(const PotentialFiles& files) {
  if (const auto* const tables = std::get_if<EamPotential>(&files.contents())) return values_of({}, {}, *tables);
  if (const auto* const meam = std::get_if<MeamPotential>(&files.contents())) return values_of({}, {}, *meam);
  std::vector<FuncflValues> values;
  for (const auto& [name, mass, grids, embedding, charge, density] :
       std::get<PotentialFiles::Funcfls>(files.contents())) {
    const auto& [rho_points, r_points, drho, dr, cutoff] = grids;
    values.emplace_back(name, mass, std::array{rho_points, r_points}, std::array{drho, dr, cutoff},
                        std::array{embedding, charge, density});
  }
  return values;
}

inline PotentialFiles files_of(const WholeValues& values, setup::PotentialStyle style) {
  if (const auto* const whole = std::get_if<Values>(&values))
    return std::visit([&](const auto& kind) { return PotentialFiles(potential_of(kind), style); }, *whole);
  PotentialFiles::Funcfls files;
  for (const auto& [name, mass, points, steps, tables] : std::get<std::vector<FuncflValues>>(values))
    files.push_back(
        {name, mass, {points[0], points[1], steps[0], steps[1], steps[2]}, tables[0], tables[1], tables[2]});
  return {std::move(files), style};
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
