// EAM and molecular dynamics. They take host arrays, and run on the GPU if the build has one.
#include <python/binding.hpp>

#include <potentia/io/eam_files.hpp>
#include <potentia/md.hpp>
#include <runtime/calculator.hpp>

namespace potentia::python {
namespace {

using namespace nb::literals;
using detail::io::EamFiles;
using runtime::Exec;
using runtime::queue;
using Names = std::vector<std::string>;
using Periodic = std::array<bool, 3>;
template <class T, nb::ssize_t... Shape>
using Plain = nb::ndarray<T, nb::shape<Shape...>, nb::c_contig, nb::device::cpu>;

EamPrecision precision_of(bool mixed) { return mixed ? EamPrecision::mixed : EamPrecision::double_precision; }

EamFiles read_potential(const Names& paths, std::optional<int> style) {
  const nb::gil_scoped_release released;
  return {paths, style ? std::optional(static_cast<EamStyle>(*style)) : std::nullopt};
}

template <class T, nb::ssize_t... Shape>
T* data_of(const std::optional<Plain<T, Shape...>>& array, std::size_t atoms) {
  if (array && array->shape(0) != atoms) detail::fail("an array has ", array->shape(0), " rows for ", atoms, " atoms");
  return array ? array->data() : nullptr;
}

class Forces {
 public:
  Forces(const EamFiles& files, const Names& elements, bool mixed, double skin)
      : held_([&] {
          return std::make_unique<runtime::Calculator>(files.potential(elements), elements, precision_of(mixed), skin);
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

struct Run : runtime::Resource, Dynamics<Exec> {
  using Dynamics<Exec>::Dynamics;
};

std::vector<Vec3> rows_of(const Plain<const double, -1, 3>& array) {
  const auto* first = reinterpret_cast<const Vec3*>(array.data());
  return {first, first + array.shape(0)};
}

class Md {
 public:
  Md(const EamFiles& files, const Names& elements, const Plain<const int, -1>& types, const Mat3& cell,
     const Periodic& periodic, const Plain<const double, -1, 3>& positions,
     const Plain<const double, -1, 3>& velocities, const DynamicsOptions& options)
      : held_([&] {
          const Structure start{
              {cell, periodic},    elements, {types.data(), types.data() + types.size()}, rows_of(positions),
              rows_of(velocities), {}};
          return std::make_unique<Run>(queue(), files.potential(elements), start, options);
        }) {}

  auto advance(Index steps) const {
    std::tuple<Index, double, double, double, double, std::optional<Index>> result;
    call([&] {
      const Thermo row = held_->advance(queue(), steps);
      result = {row.step, row.pe, row.ke, row.temp, row.press, held_->status().atom_past_table};
    });
    return result;
  }

  void state(const Plain<double, 2, -1, 3>& out) const {
    call([&] {
      const Structure now = held_->state(queue());
      if (out.shape(1) != now.positions.size()) detail::fail("the array has the wrong number of atoms");
      auto* const rows = reinterpret_cast<Vec3*>(out.data());
      std::copy(now.velocities.begin(), now.velocities.end(),
                std::copy(now.positions.begin(), now.positions.end(), rows));
    });
  }

 private:
  Held<Run> held_;
};

void make_options(DynamicsOptions* self, double dt, double skin, bool mixed, std::optional<double> temperature,
                  std::optional<double> langevin, double damping, std::uint64_t seed) {
  new (self) DynamicsOptions{dt, skin, precision_of(mixed), temperature, {}, seed};
  if (langevin) self->thermostat = Langevin{*langevin, damping};
}

}  // namespace

void bind_eam(nb::module_& m) {
  nb::class_<EamFiles>(m, "Potential")
      .def_static("read", read_potential, "paths"_a, "style"_a.none())
      .def("warnings", &EamFiles::warnings)
      .def("mixed_precision_warning", [](const EamFiles& files, const Names& elements) {
        return mixed_precision_warning(files.potential(elements), elements);
      });
  nb::class_<Forces>(m, "Eam")
      .def(nb::init<const EamFiles&, const Names&, bool, double>())
      .def("compute", &Forces::compute, "cell"_a, "periodic"_a, "positions"_a, "types"_a, "with_virial"_a,
           "forces"_a.none(), "energies"_a.none(), "virials"_a.none());
  nb::class_<DynamicsOptions>(m, "DynamicsOptions")
      .def("__init__", make_options, "dt"_a, "skin"_a, "mixed"_a, "temperature"_a.none(), "langevin"_a.none(),
           "damping"_a, "seed"_a);
  nb::class_<Md>(m, "Dynamics")
      .def(nb::init<const EamFiles&, const Names&, const Plain<const int, -1>&, const Mat3&, const Periodic&,
                    const Plain<const double, -1, 3>&, const Plain<const double, -1, 3>&, const DynamicsOptions&>())
      .def("advance", &Md::advance)
      .def("state", &Md::state);
}

}  // namespace potentia::python
