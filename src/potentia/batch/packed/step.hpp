// All of a relaxation step but the forces, for many cells in one launch. It does what md::Minimizer does for one.
#pragma once

#include <potentia/batch/packed/arrays.hpp>
#include <potentia/md/search.hpp>
#include <potentia/neighbors/displacements.hpp>

namespace potentia::detail::batch {

struct StartSearch {
  const CellPlan* plans;
  const md::CellModes* modes;  // null for fixed cells
  double fmax;
  md::Search* searches;
  KOKKOS_FUNCTION void operator()(Index cell) const {
    new (searches + cell) md::Search(fmax, plans[cell].atoms, modes != nullptr ? modes[cell] : md::CellModes());
  }
};

/// A team for each cell in use takes in its forces and, unless it is done, moves it.
template <class Exec>
struct StepCell {
  using Virial = Sums<double, 6>;
  static constexpr int warps = CellTeam<Exec>::warps;

  struct Scratch {
    md::Search search;
    md::MeasureDescent::Total measured[warps];
    Virial virial[warps];
    md::Largest longest[warps];
    neighbors::Displacements moved[warps];
    CellShape shape;
    Strain strain;
    Matrix frame;
    float factor;
    Phase phase;
  };

  PackedArrays a;
  md::History history;  // of all atoms, with its slots `slot_stride` apart
  Index slot_stride;
  float* travel;
  const Virial* virials;  // [slot], or null for fixed cells
  md::Search* searches;
  md::SearchOutcome* outcomes;
  Index most_steps;
  double reach, skin;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& member) const {
    const CellTeam<Exec> team(member);
    const int cell = a.in_use[member.league_rank()];
    if (a.phases[cell] != Phase::moving) return;
    const CellPlan& plan = a.plans[cell];
    Scratch& s = team_scratch<Scratch>(member);
    team.copy(s.search, searches[cell]);
    team.copy(s.shape, a.shapes[cell]);
    team.barrier();

    md::History own = history;
    own.filled = s.search.filled();
    own.force_offset = 3 * Index{plan.first_slot - plan.first_atom};
    decide(team, cell, plan, own, s);
    if (s.phase == Phase::moving) {
      find_step(team, plan, own, s);
      take_step(team, plan, s);
      team.copy(searches[cell], s.search);
      if (virials != nullptr) team.copy(a.shapes[cell], s.shape);
    }
    if (s.phase == Phase::moving) return;
    team.for_each(plan.first_slot, plan.atoms, [&](Index slot) { a.counts[slot] = 0; });
    if (team.is_leader()) a.phases[cell] = s.phase, outcomes[cell] = s.search.outcome();
  }

  KOKKOS_FORCEINLINE_FUNCTION float* in_slot(float* first, int slot) const {
    return slot >= 0 ? first + slot * slot_stride : nullptr;
  }

  KOKKOS_FORCEINLINE_FUNCTION void decide(const CellTeam<Exec>& team, int cell, const CellPlan& plan,
                                          const md::History& own, Scratch& s) const {
    const int last = s.search.slot();
    const md::MeasureDescent measure{own, in_slot(history.steps[0], last), in_slot(history.changes[0], last), travel,
                                     s.search.starts_travel()};
    const auto& measured = team.reduce(plan.first_atom, plan.atoms, s.measured, measure);
    if (virials != nullptr)
      team.reduce(plan.first_slot, plan.atoms, s.virial, [&](Index slot, Virial& sum) { sum.merge(virials[slot]); });
    if (team.is_leader()) {
      s.phase = Phase::failed;
      if (!a.has_fault(cell) && md::Search::can_follow(measured)) {
        s.search.observe(measured, s.shape.vectors, s.virial[0].value);
        s.phase = s.search.is_over() || s.search.steps() >= most_steps ? Phase::done : Phase::moving;
      }
      if (s.phase == Phase::moving) s.search.plan();
    }
    team.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void find_step(const CellTeam<Exec>& team, const CellPlan& plan, const md::History& own,
                                             Scratch& s) const {
    const int slot = s.search.slot();
    const md::Descend descend{own, s.search.planned(), in_slot(history.steps[0], slot),
                              in_slot(history.changes[0], slot), false};
    const md::Largest& longest = team.reduce(3 * Index{plan.first_atom}, 3 * plan.atoms, s.longest, descend);
    if (team.is_leader()) {
      const double factor = s.search.factor_for(longest.value);
      const md::CellModes::Amounts strains = s.search.take(factor);
      s.factor = static_cast<float>(factor);
      if (virials != nullptr) {
        s.strain = s.search.modes().strain(strains);
        s.shape = {s.search.modes().strained(s.shape.vectors, s.strain), s.shape.since_list.followed_by(s.strain)};
      }
      s.frame = a.frame_now(plan, s.shape);
    }
    team.barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void take_step(const CellTeam<Exec>& team, const CellPlan& plan, Scratch& s) const {
    const md::TakeStep take{history.x, in_slot(history.steps[0], s.search.slot()), s.factor};
    const auto& moved =
        team.reduce(plan.first_atom, plan.atoms, s.moved, [&](Index atom, neighbors::Displacements& largest) {
          for (int v = 0; v < 3; ++v) take(3 * atom + v);
          if (virials != nullptr) s.strain.apply(a.x + 3 * atom);
          a.write_site(plan, s.frame, atom);
          largest.note(a.x + 3 * atom, a.listed_at + 3 * atom, s.shape.since_list);
        });
    if (virials != nullptr) a.write_images(team, plan, s.frame);
    if (team.is_leader()) {
      if (!(moved.approach() <= s.shape.since_list.skin_left(reach, skin))) s.phase = Phase::needs_list;
      if (s.search.modes().is_overgrown(s.shape.vectors)) s.phase = Phase::failed;
    }
    team.barrier();
  }
};

}  // namespace potentia::detail::batch
