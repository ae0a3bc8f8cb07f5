// Relaxation of one structure. It takes host arrays, and runs on the GPU if the build has one.
#include <python/metals.hpp>

#include <potentia/md/shortfall.hpp>
#include <setup/force_fields.hpp>

namespace potentia::python {
namespace {

class Relax {
 public:
  Relax(const ChosenPotential& chosen, Structure& start, double fmax, const std::string& cell, double pressure,
        double skin)
      : held_([&] {
          start.type_names = chosen.elements;
          const RelaxOptions options{fmax, setup::cell_freedoms.at(cell), pressure, skin, chosen.precision};
          return std::make_unique<Kept>(queue(), chosen.potential, start, options);
        }) {}

  auto advance(Index steps) const {
    RelaxReport report;
    ForceStatus status;
    call([&] { report = held_->advance(queue(), steps), status = held_->status(); });
    return std::tuple(report.converged, report.stalled, report.steps, report.energy, report.fmax, report.stress,
                      detail::md::shortfall(report), status.atom_past_table);
  }

  auto state() const {
    Structure now;
    call([&] { now = held_->state(queue()); });
    return std::tuple(to_numpy(std::move(now.positions)), nb::none(), now.cell.vectors);
  }

  auto results() const {
    ForceResults found;
    call([&] { found = held_->results(queue()); });
    return std::tuple(found.totals.energy, found.totals.virial, to_numpy(std::move(found.forces)));
  }

 private:
  struct Kept : runtime::Resource, Relaxation<Exec> {
    using Relaxation<Exec>::Relaxation;
  };
  Held<Kept> held_;
};

}  // namespace

void bind_relaxation(nb::module_& m) {
  nb::class_<Relax>(m, "Relaxation")
      .def(nb::init<const ChosenPotential&, Structure&, double, const std::string&, double, double>())
      .def("advance", &Relax::advance)
      .def("state", &Relax::state)
      .def("results", &Relax::results);
}

}  // namespace potentia::python
