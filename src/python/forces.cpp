// A potential's forces. They take host arrays, and run on the GPU if the build has one.
#include <python/metals.hpp>

#include <potentia/core/host_threads.hpp>
#include <runtime/calculator.hpp>

namespace potentia::python {
namespace {

using namespace nb::literals;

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
      const auto threads = detail::threads_for_atoms(n);
      runtime::Arguments arguments(held_->staging);
      const auto x = arguments.in("positions", positions.data(), n, 3);
      auto outputs = held_->outputs(arguments, n, false, data_of(forces, n), data_of(energies, n), data_of(virials, n));
      outputs.energy = true;
      outputs.virial = with_virial;
      const ForceTotals totals = detail::evaluate_at_once(
          queue(), *held_->field, x, arguments.in("types", types.data(), static_cast<Index>(types.shape(0))),
          held_->neighbors({cell, periodic}, x, n), outputs);
      arguments.finish();
      result = {totals.energy, totals.virial, held_->field->check(queue()).atom_past_table, held_->builds};
    });
    return result;
  }

 private:
  Held<runtime::Calculator> held_;
};

}  // namespace

void bind_forces(nb::module_& m) {
  m.def("check_precision", [](const std::string& precision) { setup::force_precisions.at(precision); });
  m.def("warn_past_table", [](Index atom) { front.warn(setup::past_table_warning(atom)); });
  nb::class_<Forces>(m, "Forces")
      .def(nb::init<const ChosenPotential&, double>())
      .def("compute", &Forces::compute, "cell"_a, "periodic"_a, "positions"_a, "types"_a, "with_virial"_a,
           "forces"_a.none(), "energies"_a.none(), "virials"_a.none());
}

}  // namespace potentia::python
