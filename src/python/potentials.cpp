// A potential from files, arrays or a pickle. It never changes: Python replaces it as a whole.
#include <python/metals.hpp>

#include <potentia/io/elements.hpp>
#include <python/pickles.hpp>

namespace potentia::python {
namespace {

using namespace nb::literals;
using OptionalZbl = std::optional<setup::ZblRadii>;
using PairTables = Plain<const double, -1, -1, -1>;
using PairMember = pickles::Tables EamElement::*;

PotentialFiles with_overlay(PotentialFiles files, const OptionalZbl& zbl) {
  if (zbl) files.add_zbl(*zbl, front);
  return files;
}

PotentialFiles read_potential(const Names& paths, const std::optional<std::string>& style, const Names& elements,
                              const OptionalZbl& zbl) {
  const nb::gil_scoped_release released;
  return with_overlay({{paths, setup::potential_styles.if_given(style), elements}, front}, zbl);
}

/// Python has checked the shapes. `grids` holds dr, drho, the cutoff and rho_max.
PotentialFiles potential_of_tables(const Names& names, const std::vector<double>& masses,
                                   const std::array<double, 4>& grids, const Plain<const double, -1, -1>& embedding,
                                   const std::vector<PairTables>& by_pair, const std::string& style,
                                   const OptionalZbl& zbl) {
  constexpr PairMember kinds[] = {&EamElement::density, &EamElement::pair, &EamElement::dipole,
                                  &EamElement::quadrupole};
  const std::size_t n = names.size();
  const auto row = [](const auto& array, std::size_t index) {
    const std::size_t points = array.shape(array.ndim() - 1);
    return std::vector<double>(array.data() + index * points, array.data() + (index + 1) * points);
  };
  EamPotential potential{{}, grids[0], grids[1], grids[2], grids[3]};
  for (std::size_t a = 0; a < n; ++a) {
    EamElement element{names[a], masses.at(a), row(embedding, a), {}, {}};
    for (std::size_t kind = 0; kind < std::min(by_pair.size(), std::size(kinds)); ++kind)
      for (std::size_t b = 0; b < n; ++b) (element.*kinds[kind]).push_back(row(by_pair[kind], a * n + b));
    potential.elements.push_back(std::move(element));
  }
  return with_overlay({std::move(potential), setup::potential_styles.at(style)}, zbl);
}

/// For all elements: the masses, the cutoff and, unless it is MEAM, the grids and each kind of table end to end.
nb::dict describe_potential(const PotentialFiles& files) {
  const setup::Potential whole = files.potential({});
  const setup::MassByName mass_of = setup::masses_of(whole);
  std::vector<double> masses;
  for (const std::string& name : files.element_names()) masses.push_back(mass_of.at(name));
  nb::dict found;
  found["masses"] = to_numpy(std::move(masses));
  found["cutoff"] = setup::costs_of(whole).cutoff;
  const auto* const tables = std::get_if<EamPotential>(&whole);
  if (tables == nullptr) return found;

  found["dr"] = tables->dr;
  found["drho"] = tables->drho;
  found["rho_max"] = tables->rho_max;
  std::vector<double> embedding;
  for (const EamElement& element : tables->elements)
    embedding.insert(embedding.end(), element.embedding.begin(), element.embedding.end());
  found["embedding"] = to_numpy(std::move(embedding));
  const auto add = [&](const char* name, PairMember kind) {
    std::vector<double> values;
    for (const EamElement& element : tables->elements)
      for (const std::vector<double>& table : element.*kind) values.insert(values.end(), table.begin(), table.end());
    if (!values.empty()) found[name] = to_numpy(std::move(values));
  };
  add("density", &EamElement::density);
  add("pair", &EamElement::pair);
  add("dipole", &EamElement::dipole);
  add("quadrupole", &EamElement::quadrupole);
  return found;
}

PotentialFiles potential_of_values(const pickles::WholeValues& values, const std::string& style,
                                   const OptionalZbl& zbl) {
  return with_overlay(pickles::files_of(values, setup::potential_styles.at(style)), zbl);
}

}  // namespace

void bind_potentials(nb::module_& m) {
  nb::class_<PotentialFiles>(m, "Potential")
      .def_static("read", read_potential, "paths"_a, "style"_a.none(), "elements"_a, "zbl"_a.none())
      .def_static("of_tables", potential_of_tables, "names"_a, "masses"_a, "grids"_a, "embedding"_a, "by_pair"_a,
                  "style"_a, "zbl"_a.none())
      .def_static("of_values", potential_of_values, "values"_a, "style"_a, "zbl"_a.none())
      .def("values", pickles::whole_values_of)
      .def("describe", describe_potential)
      .def("elements", &PotentialFiles::element_names)
      .def("style", [](const PotentialFiles& files) { return setup::potential_styles.name_of(files.style()); });
  nb::class_<ChosenPotential>(m, "ChosenPotential")
      .def(nb::init<const PotentialFiles&, Names, const std::string&>())
      .def("__getstate__", pickles::pickle)
      .def("__setstate__", pickles::unpickle)
      .def_ro("elements", &ChosenPotential::elements)
      .def_prop_ro("step_cost", [](const ChosenPotential& chosen) { return setup::costs_of(chosen.potential).step; });
  m.def("standard_mass", [](const std::string& name) { return detail::io::standard_mass(name); });
}

}  // namespace potentia::python
