#include <c/drivers.hpp>

#include <potentia/md/shortfall.hpp>

using namespace potentia;
using namespace potentia::c;

namespace {

struct RelaxHandle : DriverHandle<Relaxation<Exec>, RelaxOptions> {
  using DriverHandle::DriverHandle;
  RelaxReport report;  // of the start, or of the last call that took steps
};

}  // namespace

int potentia_relax_create(potentia_relax** relax, void* potential, double fmax, int freedom, const double pressure[3],
                          const int held[3]) {
  return create(__func__, relax, [&] {
    const setup::CellControl control =
        setup::relaxation_cell(pressure_of(pressure, held), freedom_word(freedom), setup::library_front());
    return std::make_unique<RelaxHandle>(potential, control.applied_to(RelaxOptions{fmax}));
  });
}

int potentia_relax_start(potentia_relax* relax, int64_t atoms, const int* types, const double* positions,
                         const int* fixed, const double cell[9], const int periodic[3]) {
  return use<RelaxHandle>(__func__, relax, [&](RelaxHandle& h, Arguments&) {
    h.run.reset();
    Relaxation<Exec> run(queue(), *h.metal.potential, h.structure_of(atoms, types, positions, fixed, cell, periodic),
                         h.options);
    h.report = run.advance(queue(), 0);
    h.run.emplace(std::move(run));
    h.count = atoms;
  });
}

int potentia_relax_converge(potentia_relax* relax, int64_t most_steps) {
  bool falls_short = false;
  const int status = use<RelaxHandle>(__func__, relax, [&](RelaxHandle& h, Arguments&) {
    h.report = h.started().advance(queue(), most_steps);
    falls_short = !h.report.converged;
    if (falls_short) fail(detail::md::shortfall(h.report));
  });
  return falls_short ? POTENTIA_NOT_CONVERGED : status;
}

int potentia_relax_report(potentia_relax* relax, int* converged, int* stalled, int64_t* steps, double* energy,
                          double* fmax, double* cell_fmax, double stress[6]) {
  return use<RelaxHandle>(__func__, relax, [&](RelaxHandle& h, Arguments&) {
    h.started();
    const RelaxReport& report = h.report;
    give(report.converged ? 1 : 0, converged), give(report.stalled ? 1 : 0, stalled), give(report.steps, steps);
    give(report.energy, energy), give(report.fmax, fmax), give(report.cell_fmax, cell_fmax);
    if (stress != nullptr) std::copy(report.stress.begin(), report.stress.end(), stress);
  });
}

int potentia_relax_state(potentia_relax* relax, double* positions, double cell[9]) {
  return use<RelaxHandle>(__func__, relax,
                          [&](RelaxHandle& h, Arguments& a) { h.give_state(a, positions, nullptr, cell); });
}

int potentia_relax_results(potentia_relax* relax, double* forces, double* energies, double* virials) {
  return use<RelaxHandle>(__func__, relax,
                          [&](RelaxHandle& h, Arguments& a) { h.give_results(a, forces, energies, virials); });
}

int potentia_relax_status(potentia_relax* relax, int64_t* list_builds, int64_t* atom_past_table) {
  return use<RelaxHandle>(__func__, relax,
                          [&](RelaxHandle& h, Arguments&) { h.give_status(list_builds, atom_past_table); });
}
