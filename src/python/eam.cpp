// EAM forces. They take host arrays, and run on the GPU if the build has one.
#include <python/metals.hpp>

#include <runtime/calculator.hpp>

namespace potentia::python {
namespace {

using namespace nb::literals;

EamFiles read_potential(const Names& paths, const std::optional<std::string>& style) {
  const nb::gil_scoped_release released;
  EamFiles files(paths, setup::eam_styles.if_given(style));
  setup::accept_potential(files, front);
  return files;
}

/// A pickle holds the tables themselves, so that it opens where the files are gone or have changed.
using Tables = std::vector<std::vector<double>>;
using PickledElement = std::tuple<std::string, double, std::vector<double>, Tables, Tables, Tables, Tables>;
using PickledPotential = std::tuple<Names, std::string, std::array<double, 4>, std::vector<PickledElement>>;

PickledPotential pickled(const ChosenPotential& chosen) {
  const EamPotential& p = chosen.potential;
  std::vector<PickledElement> elements;
  elements.reserve(p.elements.size());
  for (const EamElement& e : p.elements)
    elements.emplace_back(e.name, e.mass, e.embedding, e.density, e.pair, e.dipole, e.quadrupole);
  return {
      chosen.elements, setup::eam_precisions.name_of(chosen.precision), {p.dr, p.drho, p.cutoff, p.rho_max}, elements};
}

void unpickle(ChosenPotential& self, const PickledPotential& state) {
  const auto& [names, precision, grids, elements] = state;
  ChosenPotential chosen;
  chosen.elements = names;
  chosen.precision = setup::eam_precisions.at(precision);
  chosen.potential = {{}, grids[0], grids[1], grids[2], grids[3]};
  for (const auto& [name, mass, embedding, density, pair, dipole, quadrupole] : elements)
    chosen.potential.elements.push_back({name, mass, embedding, density, pair, dipole, quadrupole});
  new (&self) ChosenPotential(std::move(chosen));
}

template <class T, nb::ssize_t... Shape>
T* data_of(const std::optional<Plain<T, Shape...>>& array, std::size_t atoms) {
  if (array && array->shape(0) != atoms) detail::fail("an array has ", array->shape(0), " rows for ", atoms, " atoms");
  return array ? array->data() : nullptr;
}

class Forces {
 public:
  Forces(const ChosenPotential& chosen, double skin)
      : held_([&] {
          return std::make_unique<runtime::Calculator>(chosen.potential, chosen.elements, chosen.precision, skin);
        }) {}

  /// Returns the energy, the virial, the first atom past the embedding table, and the number of list builds.
  auto compute(const Mat3& cell, const Periodic& periodic, const Plain<const double, -1, 3>& positions,
               const Plain<const int, -1>& types, bool with_virial, const std::optional<Plain<double, -1, 3>>& forces,
               const std::optional<Plain<double, -1>>& energies,
               const std::optional<Plain<double, -1, 6>>& virials) const {
    std::tuple<double, std::array<double, 6>, std::optional<Index>, Index> result;
    call([&] {
      const auto n = static_cast<Index>(positions.shape(0));
      runtime::Arguments arguments(held_->staging);
      const auto x = arguments.in("positions", positions.data(), n, 3);
      auto outputs = held_->outputs(arguments, n, false, data_of(forces, n), data_of(energies, n), data_of(virials, n));
      outputs.energy = true;
      outputs.virial = with_virial;
      const EamTotals totals =
          held_->eam.compute(queue(), x, arguments.in("types", types.data(), static_cast<Index>(types.shape(0))),
                             held_->neighbors({cell, periodic}, x, n), outputs);
      arguments.finish();
      result = {totals.energy, totals.virial, held_->eam.check(queue()).atom_past_table, held_->builds};
    });
    return result;
  }

 private:
  Held<runtime::Calculator> held_;
};

}  // namespace

void bind_eam(nb::module_& m) {
  nb::class_<EamFiles>(m, "Potential").def_static("read", read_potential, "paths"_a, "style"_a.none());
  nb::class_<ChosenPotential>(m, "ChosenPotential")
      .def(nb::init<const EamFiles&, Names, const std::string&>())
      .def("__getstate__", pickled)
      .def("__setstate__", unpickle)
      .def_ro("elements", &ChosenPotential::elements);
  m.def("check_precision", [](const std::string& precision) { setup::eam_precisions.at(precision); });
  m.def("warn_past_table", [](Index atom) { front.warn(setup::past_table_warning(atom)); });
  nb::class_<Forces>(m, "Eam")
      .def(nb::init<const ChosenPotential&, double>())
      .def("compute", &Forces::compute, "cell"_a, "periodic"_a, "positions"_a, "types"_a, "with_virial"_a,
           "forces"_a.none(), "energies"_a.none(), "virials"_a.none());
}

}  // namespace potentia::python
