// Evaluates packed cells, and brings each one's results to the host.
#pragma once

#include <potentia/batch/packed/cells.hpp>
#include <potentia/md.hpp>

namespace potentia::detail::batch {

struct CellTotals {
  Sums<double, 7> sums;  // the energy and the virial
  Index atom_past_table;
  bool has_fault;
};

template <class Exec>
struct SumCell {
  using Total = Sums<double, 7>;
  struct Scratch {
    Total parts[CellTeam<Exec>::warps];
  };

  PackedArrays a;
  const double *energies, *virials;
  CellTotals* totals;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& member) const {
    const CellTeam<Exec> team(member);
    const Index cell = a.in_use[member.league_rank()];
    const CellPlan& plan = a.plans[cell];
    const Total& total =
        team.reduce(plan.first_slot, plan.atoms, team_scratch<Scratch>(member).parts, [&](Index slot, Total& sum) {
          sum[0] += energies[slot];
          for (int k = 0; k < 6; ++k) sum[1 + k] += virials[6 * slot + k];
        });
    if (team.is_leader())
      totals[cell] = {total, a.faults[cell * Faults::kinds + Faults::past_table],
                      a.has_fault(cell) || !are_finite(total[0], total[1])};
  }
};

template <class Exec>
class PackedResults {
 public:
  /// All cells that have not failed must be in use, and moving. Waits.
  void find(const Exec& exec, PackedCells<Exec>& cells, bool per_atom) {
    const ProfilingRegion region("potentia::batch::results");
    cells.evaluate(exec, true, true);
    for_each_team<threads_per_cell>(
        "potentia::batch::totals", exec, cells.cells_in_use(),
        SumCell<Exec>{cells.arrays(), cells.energies.data(), reinterpret_cast<const double*>(cells.virials.data()),
                      sums_.resize(exec, static_cast<Index>(cells.plans.size())).data()},
        scratch_bytes<typename SumCell<Exec>::Scratch>);
    totals_ = sums_.to_host(exec);
    all_.forces = cells.f.to_host(exec);
    all_.energies = per_atom ? cells.energies.to_host(exec) : std::vector<double>();
    all_.virials = per_atom ? cells.virials.to_host(exec) : std::vector<md::Virial>();
  }

  /// Nothing for a cell that has failed.
  std::optional<ForceResults> of(const PackedCells<Exec>& cells, Index cell) const {
    const CellTotals& totals = totals_[cell];
    if (cells.phases[cell] == Phase::failed || totals.has_fault) return {};
    const CellPlan& plan = cells.plans[cell];
    const auto own = [&](const auto& rows) -> std::decay_t<decltype(rows)> {
      if (rows.empty()) return {};
      return {rows.begin() + plan.first_slot, rows.begin() + plan.first_slot + plan.atoms};
    };
    ForceResults results{{totals.sums[0]}, {}, own(all_.forces), own(all_.energies), own(all_.virials)};
    std::copy_n(&totals.sums[1], 6, results.totals.virial.begin());
    if (totals.atom_past_table != Faults::none) results.status.atom_past_table = totals.atom_past_table;
    return results;
  }

 private:
  Buffer<Exec, CellTotals> sums_{"potentia::batch::totals"};
  std::vector<CellTotals> totals_;
  ForceResults all_;
};

}  // namespace potentia::detail::batch
