// Evaluates or relaxes one structure at a time, just as a single call does, but with tables that last.
#pragma once

#include <potentia/batch.hpp>
#include <potentia/batch/tables.hpp>
#include <potentia/md/minimizer.hpp>
#include <potentia/md/shortfall.hpp>

namespace potentia::detail::batch {

/// What a batch is asked to do with each structure.
struct Request {
  RelaxOptions settings;  // these two only in a relaxation
  Index most_steps;
  bool per_atom;
  Index atoms_per_part;
};

template <class Exec>
class Worker {
 public:
  explicit Worker(const Tables<Exec>& source) : tables(source) {}

  Tables<Exec> tables;

  /// Both calls work for a short time, and return whether the structure is done. If it is not, call again.
  bool work_on(const Exec& exec, const Structure& structure, const Request& request, Evaluated& out) {
    try {
      out.results = evaluate(exec, structure, request.per_atom);
      out.stress = md::stress_of(out.results.totals.virial, md::volume_of(structure.cell));
    } catch (const Error& error) {
      out = {cause_of(error), no_results(), not_numbers};
    }
    return true;
  }

  bool work_on(const Exec& exec, const Structure& start, const Request& request, Relaxed& out) {
    try {
      if (!relax(exec, start, request, out)) return false;
    } catch (const Error& error) {
      RelaxReport report{false, false,       out.report.steps, out.report.force_calls, NAN, NAN,
                         NAN,   not_numbers, start.cell};
      out = {cause_of(error), report, start, no_results()};
    }
    drop_work();
    return true;
  }

  /// Gives up a structure that is not done.
  void drop_work() { run_.reset(); }

 private:
  static constexpr md::Virial not_numbers{NAN, NAN, NAN, NAN, NAN, NAN};
  static constexpr Index atom_steps_per_call = on_host<Exec> ? 1 << 15 : 1 << 24, most_steps_per_call = 1000;

  static ForceResults no_results() { return {{NAN, not_numbers}, {}, {}, {}, {}}; }

  ForceResults evaluate(const Exec& exec, const Structure& structure, bool per_atom) {
    const auto atoms = static_cast<Index>(structure.positions.size());
    const auto threads = threads_for_atoms(atoms);
    if (structure.types.size() != structure.positions.size())
      fail(structure.types.size(), " types for ", atoms, " positions");
    const std::unique_ptr<ForceField<Exec>> field = tables.field_for(exec, structure.type_names);
    const FieldNeeds needs = field->needs();
    if (!list_ || needs.reach != list_reach_) list_.emplace(structure.cell, list_reach_ = needs.reach, 0, needs.list);
    list_->set_cell(structure.cell);
    x_.assign(exec, structure.positions);
    const Array<double**> x = md::AtomArrays<Exec>::rows(x_);
    list_->update(exec, x);

    f_.resize(exec, atoms);
    ForceOutputs<Exec> outputs{md::AtomArrays<Exec>::rows(f_)};
    outputs.energy = outputs.virial = true;
    energies_.resize(exec, per_atom ? atoms : 0);
    virials_.resize(exec, per_atom ? atoms : 0);
    if (per_atom) {
      outputs.energies = *energies_;
      outputs.virials = row_major(reinterpret_cast<double*>(virials_.data()), atoms, 6);
    }
    const ForceTotals totals =
        evaluate_at_once(exec, *field, x, types_.assign(exec, structure.types), list_->neighbors(), outputs);
    return {totals, field->check(exec), f_.to_host(exec), energies_.to_host(exec), virials_.to_host(exec)};
  }

  bool relax(const Exec& exec, const Structure& start, const Request& request, Relaxed& out) {
    if (!run_) {
      const md::MakeField<Exec> make_field = [&](const auto& names) { return tables.field_for(exec, names); };
      run_.emplace(std::make_unique<md::Processes<Exec>>(), exec, make_field, start, request.settings);
    }
    const Index affordable = atom_steps_per_call / greater<Index>(run_->system().atoms.count, 1) + 1;
    const RelaxReport& report = out.report =
        run_->advance(exec, std::min({affordable, most_steps_per_call, request.most_steps - out.report.steps}));
    if (!report.converged && !report.stalled && report.steps < request.most_steps) return false;

    if (!report.converged) out.error = md::shortfall(report);
    out.structure = run_->state(exec);
    const md::System<Exec>& system = run_->system();
    out.results = request.per_atom
                      ? run_->results(exec)
                      : ForceResults{system.totals(), system.status(), system.atoms.f.to_host(exec), {}, {}};
    out.list_builds = system.builds();
    return true;
  }

  std::optional<md::Minimizer<Exec>> run_;  // it borrows from `tables`, so it must end first

  std::optional<NeighborList<Exec>> list_;
  double list_reach_ = 0;
  Buffer<Exec, Vec3> x_{"potentia::batch::positions"}, f_{"potentia::batch::forces"};
  Buffer<Exec, int> types_{"potentia::batch::types"};
  Buffer<Exec, double> energies_{"potentia::batch::energies"};
  Buffer<Exec, md::Virial> virials_{"potentia::batch::virials"};
};

}  // namespace potentia::detail::batch
