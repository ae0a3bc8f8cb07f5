// Molecular dynamics. It takes host arrays, and runs on the GPU if the build has one.
#include <python/metals.hpp>

#include <potentia/io/own_keys.hpp>
#include <potentia/md.hpp>
#include <potentia/md/units.hpp>
#include <runtime/arguments.hpp>
#include <setup/force_fields.hpp>
#include <setup/idle_options.hpp>
#include <setup/pressure.hpp>

#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

namespace potentia::python {
namespace {

using namespace nb::literals;

/// The temperature, the damping time, and the ramp's last temperature and number of steps.
using ThermostatValues = std::optional<std::tuple<double, double, double, Index>>;
/// The pressure if there is a barostat, its kind and its damping time.
using BarostatValues = std::tuple<std::optional<setup::Pressure>, std::optional<std::string>, double>;

std::optional<Langevin> thermostat_of(const ThermostatValues& values) {
  if (!values) return {};
  const auto& [temperature, damping, last, steps] = *values;
  return Langevin{temperature, damping, Ramp{last, steps}};
}

std::optional<Barostat> barostat_of(const BarostatValues& values) {
  const auto& [pressure, kind, damping] = values;
  const Barostat barostat = setup::barostat_cell(pressure, kind).applied_to(Barostat{0, {}, damping});
  return pressure ? std::optional(barostat) : std::nullopt;
}

std::string barostat_name(const BarostatValues& values) {
  return setup::barostats.name_of(setup::barostat_cell(std::get<0>(values), std::get<1>(values)).cell);
}

Names usual_spellings(Names names, const Names& elements) {
  setup::respell(names, elements);
  return names;
}

void make_structure(Structure* self, const Mat3& cell, const Periodic& periodic, const Plain<const int, -1>& types,
                    const Plain<const double, -1, 3>& positions, const Plain<const double, -1, 3>& velocities,
                    const Plain<const double, -1>& masses, const Plain<const bool, -1, 3>& fixed, Index step,
                    std::optional<double> time, const std::optional<std::string>& continuation) {
  const auto parsed = detail::io::to_continuation(continuation.value_or(""));
  if (continuation && !parsed)
    detail::fail("continuation is ", detail::io::quote(*continuation), ", expected that attribute of another Dynamics");
  new (self) Structure{
      {cell, periodic}, {}, rows_of<int>(types), rows_of<Vec3>(positions), rows_of<Vec3>(velocities), {}, step};
  self->masses = rows_of<double>(masses);
  self->fixed = rows_of<Periodic>(fixed);
  self->time = time;
  self->continuation = parsed;
}

/// The values of an array, row by row, on the host or on the GPU.
template <class T>
using Rows = std::optional<nb::ndarray<T, nb::c_contig>>;

class Md {
 public:
  Md(const setup::Potential& potential, const Structure& start, const DynamicsOptions& options)
      : held_([&] { return std::make_unique<Kept>(queue(), potential, start, options); }) {}

  /// Returns what work(run) does, which runs without the GIL.
  template <class Work>
  auto with(const Work& work) const {
    if constexpr (std::is_void_v<std::invoke_result_t<Work, Dynamics<Exec>&>>) {
      call([&] { work(*held_); });
    } else {
      std::invoke_result_t<Work, Dynamics<Exec>&> result{};
      call([&] { result = work(*held_); });
      return result;
    }
  }

  /// The positions, the velocities, the cell's vectors, the elements' masses, the continuation, the types, and any
  /// masses of the atoms.
  auto state() const {
    Structure now = with([](auto& run) { return run.state(queue()); });
    return std::tuple(to_numpy(std::move(now.positions)), to_numpy(std::move(now.velocities)), now.cell.vectors,
                      now.element_masses, detail::io::continuation_text(now.continuation.value_or(Continuation{})),
                      to_numpy(std::move(now.types)), to_numpy(std::move(now.masses)));
  }

  /// The energy, the virial and the forces.
  auto results() const {
    ForceResults found = with([](auto& run) { return run.results(queue()); });
    return std::tuple(found.totals.energy, found.totals.virial, to_numpy(std::move(found.forces)));
  }

  void set_atoms(const Rows<const double>& positions, const Rows<const double>& velocities,
                 const Rows<const int>& types) const {
    call([&] {
      runtime::Arguments arrays(held_->staging);
      AtomViews<Exec> atoms;
      if (positions) atoms.positions = arrays.in("positions", positions->data(), rows_in(positions, 3), 3);
      if (velocities) atoms.velocities = arrays.in("velocities", velocities->data(), rows_in(velocities, 3), 3);
      if (types) atoms.types = arrays.in("species", types->data(), rows_in(types, 1));
      held_->set_atoms(queue(), atoms);
    });
  }

  void copy_state(const Rows<double>& positions, const Rows<double>& velocities, const Rows<int>& types) const {
    call([&] {
      runtime::Arguments arrays(held_->staging);
      AtomOutputs<Exec> atoms;
      if (positions) atoms.positions = arrays.out("positions", positions->data(), rows_in(positions, 3), 3);
      if (velocities) atoms.velocities = arrays.out("velocities", velocities->data(), rows_in(velocities, 3), 3);
      if (types) atoms.types = arrays.out("species", types->data(), rows_in(types, 1));
      held_->copy_state(queue(), atoms);
      arrays.finish();
    });
  }

  void copy_results(const Rows<double>& forces, const Rows<double>& energies, const Rows<double>& stresses) const {
    call([&] {
      runtime::Arguments arrays(held_->staging);
      ForceOutputs<Exec> outputs;
      if (forces) outputs.forces = arrays.out("forces", forces->data(), rows_in(forces, 3), 3);
      if (energies) outputs.energies = arrays.out("energies", energies->data(), rows_in(energies, 1));
      held_->copy_results(queue(), outputs);
      if (stresses) held_->copy_stresses(queue(), arrays.out("stresses", stresses->data(), rows_in(stresses, 6), 6));
      arrays.finish();
    });
  }

 private:
  template <class Array>
  static Index rows_in(const Array& array, Index width) {
    return static_cast<Index>(array->size()) / width;
  }

  struct Kept : runtime::Resource, Dynamics<Exec> {
    using Dynamics<Exec>::Dynamics;
    runtime::Staging staging;
  };
  Held<Kept> held_;
};

/// It takes the start's arrays.
void make_md(Md* self, const ChosenPotential& chosen, Structure& start, double dt, double skin,
             std::optional<double> temperature, const ThermostatValues& thermostat, std::uint64_t seed,
             const BarostatValues& barostat, bool zero_momentum, const setup::MassByName& element_masses) {
  setup::StructureFile given;
  given.structure = std::move(start);
  given.structure.type_names = chosen.elements;
  given.structure.element_masses = element_masses;
  setup::settle_masses(given, {}, setup::masses_of(chosen.potential), {setup::Purpose::dynamics}, front);
  if (zero_momentum) setup::check_zero_momentum(given.structure, front);
  new (self) Md(chosen.potential, given.structure,
                DynamicsOptions{dt, skin, chosen.precision, temperature, thermostat_of(thermostat), seed,
                                barostat_of(barostat), zero_momentum});
}

void check_run_options(bool langevin, bool damping, bool pressure, bool barostat, bool barostat_damping) {
  setup::check_run_options({langevin, damping, pressure, barostat, barostat_damping}, true, front);
}

auto advance_md(const Md& md, Index steps) {
  return md.with([&](Dynamics<Exec>& run) {
    const Thermo row = run.advance(queue(), steps);
    return std::tuple(row.step, row.pe, row.ke, row.temp, row.press, row.time, row.volume, row.stress,
                      run.status().atom_past_table);
  });
}

}  // namespace

void bind_md(nb::module_& m) {
  m.attr("bar_per_ev_density") = detail::md::bar_per_ev_density;
  nb::class_<Structure>(m, "Structure")
      .def("__init__", make_structure, "cell"_a, "periodic"_a, "types"_a, "positions"_a, "velocities"_a, "masses"_a,
           "fixed"_a, "step"_a, "time"_a.none(), "continuation"_a.none());
  m.def("check_run_options", check_run_options);
  m.def("barostat_name", barostat_name);
  m.def("usual_spellings", usual_spellings);
  const auto array = [](const char* name) { return nb::arg(name).noconvert().none() = nb::none(); };
  nb::class_<Md>(m, "Dynamics")
      .def("__init__", make_md, "potential"_a, "start"_a, "dt"_a, "skin"_a, "temperature"_a.none(),
           "thermostat"_a.none(), "seed"_a, "barostat"_a, "zero_momentum"_a, "element_masses"_a)
      .def("advance", advance_md)
      .def("state", &Md::state)
      .def("results", &Md::results)
      .def("set_atoms", &Md::set_atoms, array("positions"), array("velocities"), array("types"))
      .def("copy_state", &Md::copy_state, array("positions"), array("velocities"), array("types"))
      .def("copy_results", &Md::copy_results, array("forces"), array("energies"), array("stresses"))
      .def("cell", [](const Md& md) { return md.with([](auto& run) { return run.cell().vectors; }); })
      .def("set_dt", [](const Md& md, double dt) { md.with([&](auto& run) { run.set_dt(dt); }); })
      .def("set_cell", [](const Md& md, const Mat3& cell) { md.with([&](auto& run) { run.set_cell(queue(), cell); }); })
      .def(
          "set_thermostat",
          [](const Md& md, const ThermostatValues& values) {
            md.with([&](auto& run) { run.set_thermostat(thermostat_of(values)); });
          },
          "thermostat"_a.none())
      .def(
          "set_barostat",
          [](const Md& md, const BarostatValues& values) {
            md.with([&](auto& run) { run.set_barostat(barostat_of(values)); });
          },
          "barostat"_a);
}

}  // namespace potentia::python
