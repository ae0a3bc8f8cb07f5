// Molecular dynamics and relaxation. They take host arrays, and run on the GPU if the build has one.
#include <python/metals.hpp>

#include <potentia/md/shortfall.hpp>

#include <nanobind/stl/map.h>

namespace potentia::python {
namespace {

using namespace nb::literals;

/// The temperature, the damping time, and the ramp's last temperature and number of steps.
using ThermostatValues = std::optional<std::tuple<double, double, double, Index>>;
/// The pressure, the CellFreedom and the damping time.
using BarostatValues = std::optional<std::tuple<double, int, double>>;

std::optional<Langevin> thermostat_of(const ThermostatValues& values) {
  if (!values) return {};
  const auto& [temperature, damping, last, steps] = *values;
  return Langevin{temperature, damping, Ramp{last, steps}};
}

std::optional<Barostat> barostat_of(const BarostatValues& values) {
  if (!values) return {};
  const auto& [pressure, freedom, damping] = *values;
  return Barostat{pressure, static_cast<CellFreedom>(freedom), damping};
}

template <class Row, class Array>
std::vector<Row> rows_of(const Array& array) {
  const auto* first = reinterpret_cast<const Row*>(array.data());
  return {first, first + array.shape(0)};
}

void make_structure(Structure* self, const Mat3& cell, const Periodic& periodic, const Names& elements,
                    const Plain<const int, -1>& types, const Plain<const double, -1, 3>& positions,
                    const Plain<const double, -1, 3>& velocities, const Plain<const double, -1>& masses,
                    const Plain<const bool, -1, 3>& fixed, Index step, std::optional<double> time) {
  new (self) Structure{
      {cell, periodic}, elements, rows_of<int>(types), rows_of<Vec3>(positions), rows_of<Vec3>(velocities), {}, step};
  self->masses = rows_of<double>(masses);
  self->fixed = rows_of<Periodic>(fixed);
  self->time = time;
}

/// A Dynamics or a Relaxation.
template <class Inner>
class HeldRun {
 public:
  template <class Options>
  HeldRun(const EamFiles& files, const Structure& start, const Options& options)
      : held_([&] { return std::make_unique<Kept>(queue(), files.potential(start.type_names), start, options); }) {}

  /// Returns what work(inner) does, which runs without the GIL.
  template <class Work>
  auto with(const Work& work) const {
    if constexpr (std::is_void_v<std::invoke_result_t<Work, Inner&>>) {
      call([&] { work(*held_); });
    } else {
      std::invoke_result_t<Work, Inner&> result{};
      call([&] { result = work(*held_); });
      return result;
    }
  }

  /// The positions, the velocities, the cell's vectors and the elements' masses.
  auto state() const {
    Structure now = with([](Inner& run) { return run.state(queue()); });
    return std::tuple(to_numpy(std::move(now.positions)), to_numpy(std::move(now.velocities)), now.cell.vectors,
                      now.element_masses);
  }

  /// The energy, the virial and the forces.
  auto results() const {
    EamResults found = with([](Inner& run) { return run.results(queue()); });
    return std::tuple(found.totals.energy, found.totals.virial, to_numpy(std::move(found.forces)));
  }

 private:
  struct Kept : runtime::Resource, Inner {
    using Inner::Inner;
  };
  Held<Kept> held_;
};

using Md = HeldRun<Dynamics<Exec>>;
using Relax = HeldRun<Relaxation<Exec>>;

void make_md(Md* self, const EamFiles& files, const Structure& start, double dt, double skin, bool mixed,
             std::optional<double> temperature, const ThermostatValues& thermostat, std::uint64_t seed,
             const BarostatValues& barostat, bool zero_momentum) {
  new (self) Md(files, start,
                DynamicsOptions{dt, skin, precision_of(mixed), temperature, thermostat_of(thermostat), seed,
                                barostat_of(barostat), zero_momentum});
}

auto advance_md(const Md& md, Index steps) {
  return md.with([&](Dynamics<Exec>& run) {
    const Thermo row = run.advance(queue(), steps);
    return std::tuple(row.step, row.pe, row.ke, row.temp, row.press, row.time, row.volume, row.stress,
                      run.status().atom_past_table);
  });
}

void make_relax(Relax* self, const EamFiles& files, const Structure& start, double fmax, int cell, double pressure,
                double skin, bool mixed) {
  new (self)
      Relax(files, start, RelaxOptions{fmax, static_cast<CellFreedom>(cell), pressure, skin, precision_of(mixed)});
}

auto advance_relax(const Relax& relax, Index steps) {
  return relax.with([&](Relaxation<Exec>& run) {
    const RelaxReport report = run.advance(queue(), steps);
    return std::tuple(report.converged, report.stalled, report.steps, report.energy, report.fmax, report.stress,
                      detail::md::shortfall(report), run.status().atom_past_table);
  });
}

}  // namespace

void bind_md(nb::module_& m) {
  nb::class_<Structure>(m, "Structure")
      .def("__init__", make_structure, "cell"_a, "periodic"_a, "elements"_a, "types"_a, "positions"_a, "velocities"_a,
           "masses"_a, "fixed"_a, "step"_a, "time"_a.none());
  nb::class_<Md>(m, "Dynamics")
      .def("__init__", make_md, "potential"_a, "start"_a, "dt"_a, "skin"_a, "mixed"_a, "temperature"_a.none(),
           "thermostat"_a.none(), "seed"_a, "barostat"_a.none(), "zero_momentum"_a)
      .def("advance", advance_md)
      .def("state", &Md::state)
      .def("results", &Md::results)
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
          "barostat"_a.none());
  nb::class_<Relax>(m, "Relaxation")
      .def("__init__", make_relax)
      .def("advance", advance_relax)
      .def("state", &Relax::state)
      .def("results", &Relax::results);
}

}  // namespace potentia::python
