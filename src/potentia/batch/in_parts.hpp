// A device's form of a batch: it packs as many cells as fit, works on them together, and goes on to the next part.
#pragma once

#include <potentia/batch/packed/relaxation.hpp>
#include <potentia/batch/packed/results.hpp>
#include <potentia/batch/progress.hpp>
#include <potentia/batch/worker.hpp>
#include <potentia/md/structure_checks.hpp>

namespace potentia::detail::batch {

template <class Exec>
class InParts {
 public:
  /// Returns the places of the structures that are left to single calls: those that are large, or at fault.
  template <class Result>
  std::vector<Index> run(const Exec& exec, Tables<Exec>& tables, const std::vector<Structure>& structures,
                         const Request& request, Progress& progress, std::vector<Result>& results) {
    const auto count = static_cast<Index>(structures.size());
    if (count == 1 && structures[0].positions.size() > most_atoms_alone) return {0};
    std::vector<bool> is_done(count);
    Index room = lesser(request.atoms_per_part, Index{1} << slot_bits);
    for (Index first = 0, end = 0; first < count; first = end) {
      Part part;
      Freedoms freedoms;
      for (; end < count && has_room(part, structures[end], room); ++end)
        if (pack<Result>(tables, structures[end], request.settings, part, freedoms)) part.places.push_back(end);
      try {
        if (!memory_) memory_.emplace();
        if (!part.places.empty())
          work_on(exec, tables.field(exec), part, freedoms, request, progress, structures, results, is_done);
      } catch (const OutOfMemory&) {
        memory_.reset();
        tables.release();
        if (part.places.size() > 1) room = static_cast<Index>(part.types.size()) / 2, end = first;
      }
      progress.add(std::count(is_done.begin() + first, is_done.begin() + end, true));
      progress.tell_if_due();
    }
    std::vector<Index> left;
    for (Index place = 0; place < count; ++place)
      if (!is_done[place]) left.push_back(place);
    return left;
  }

 private:
  /// Finding a cell's neighbours takes time in proportion to the square of its atoms.
  static constexpr std::size_t most_atoms_per_cell = 4096;
  /// One team moves a packed cell's atoms, which is slow for a large cell that has the device to itself.
  static constexpr std::size_t most_atoms_alone = 512;
  /// The host goes over all of a part's cells whenever some need a new list.
  static constexpr std::size_t most_cells = 1 << 14;

  static bool has_room(const Part& part, const Structure& next, Index room) {
    const auto atoms = static_cast<Index>(part.types.size() + lesser(next.positions.size(), most_atoms_per_cell));
    return part.places.empty() || (part.places.size() < most_cells && atoms <= room);
  }

  /// Returns whether the structure was added.
  template <class Result>
  static bool pack(const Tables<Exec>& tables, const Structure& structure, const RelaxOptions& settings, Part& part,
                   Freedoms& freedoms) {
    const std::size_t atoms = structure.positions.size();
    const auto types = tables.types_of(structure.type_names);
    if (!types || atoms == 0 || atoms > most_atoms_per_cell) return false;
    try {
      md::check_share("relax", structure, 0);
      if (settings.cell != CellFreedom::fixed) freedoms.modes.push_back(md::modes_for(structure.cell, settings));
    } catch (const Error&) {
      return false;
    }
    part.add(structure, *types);
    if constexpr (std::is_same_v<Result, Relaxed>) {
      for (const auto& axes : structure.fixed)
        freedoms.fixed_axes.push_back((axes[0] ? 1 : 0) | (axes[1] ? 2 : 0) | (axes[2] ? 4 : 0));
      freedoms.fixed_axes.resize(part.types.size());
    }
    return true;
  }

  template <class Result>
  void work_on(const Exec& exec, ForceField<Exec>& field, const Part& part, const Freedoms& freedoms,
               const Request& request, Progress& progress, const std::vector<Structure>& structures,
               std::vector<Result>& results, std::vector<bool>& is_done) {
    constexpr bool relaxes = std::is_same_v<Result, Relaxed>;
    PackedCells<Exec>& cells = memory_->cells;
    cells.load(exec, field, part, relaxes ? request.settings.skin : 0);
    Ends ends;
    if (relaxes) ends = relax(exec, field, freedoms, request, progress);
    memory_->results.find(exec, cells, request.per_atom);
    for (Index cell = 0; cell < static_cast<Index>(part.places.size()); ++cell) {
      std::optional<ForceResults> found = memory_->results.of(cells, cell);
      if (!found) continue;
      const Index place = part.places[cell];
      if constexpr (relaxes) {
        results[place] = relaxed(structures[place], ends, cell, std::move(*found));
      } else {
        const md::Virial stress = md::stress_of(found->totals.virial, md::volume_of(cells.cells[cell]));
        results[place] = {{}, std::move(*found), stress};
      }
      is_done[place] = true;
    }
  }

  struct Ends {
    std::vector<md::SearchOutcome> outcomes;
    std::vector<Vec3> positions;
  };

  Ends relax(const Exec& exec, ForceField<Exec>& field, const Freedoms& freedoms, const Request& request,
             Progress& progress) {
    PackedCells<Exec>& cells = memory_->cells;
    PackedRelaxation<Exec>& relaxation = memory_->relaxation;
    relaxation.start(exec, cells, freedoms, request.settings, request.most_steps);
    for (bool is_first = true; relaxation.advance(exec, cells) > 0; is_first = false) {
      if (is_first) field.check(exec);  // which lets it fit its workspaces to the atoms
      if (progress.is_due()) progress.tell(std::count(cells.phases.begin(), cells.phases.end(), Phase::done));
    }
    cells.use_all(exec);
    return {relaxation.outcomes.to_host(exec), cells.x.to_host(exec)};
  }

  Relaxed relaxed(const Structure& start, const Ends& ends, Index cell, ForceResults found) const {
    const PackedCells<Exec>& cells = memory_->cells;
    const md::SearchOutcome& outcome = ends.outcomes[cell];
    const RelaxReport report = md::report_of(outcome, outcome.steps + 2, found.totals, cells.cells[cell]);
    Relaxed out{report.converged ? "" : md::shortfall(report), report, start, std::move(found), cells.builds[cell]};
    out.structure.cell = report.cell;
    out.structure.origin = Strain(start.cell, report.cell).moved(start.origin);
    std::copy_n(ends.positions.begin() + cells.plans[cell].first_atom, start.positions.size(),
                out.structure.positions.begin());
    return out;
  }

  struct Memory {
    PackedCells<Exec> cells;
    PackedRelaxation<Exec> relaxation;
    PackedResults<Exec> results;
  };
  std::optional<Memory> memory_;
};

}  // namespace potentia::detail::batch
