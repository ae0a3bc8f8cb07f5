// Relaxes packed cells. Each decides its own steps on the device, and the host only looks now and then.
#pragma once

#include <potentia/batch/packed/cells.hpp>
#include <potentia/batch/packed/step.hpp>

namespace potentia::detail::batch {

/// What a relaxation needs beside a Part.
struct Freedoms {
  static constexpr int kinds = 8;
  std::vector<int> fixed_axes;       ///< [atom]: a bit for each.
  std::vector<md::CellModes> modes;  ///< [cell], or empty for fixed cells.
};

template <class Exec>
class PackedRelaxation {
 public:
  /// A look costs a wait, and a cell that needs a new list rests until the next.
  static constexpr int steps_per_look = 6;

  /// The cells must have been loaded with the same skin.
  void start(const Exec& exec, const PackedCells<Exec>& cells, const Freedoms& freedoms, const RelaxOptions& settings,
             Index most_steps) {
    skin_ = settings.skin, most_steps_ = most_steps;
    const auto count = static_cast<Index>(cells.plans.size());
    std::vector<double> is_free;
    for (int axes = 0; axes < Freedoms::kinds; ++axes)
      for (int c = 0; c < 3; ++c) is_free.push_back((axes >> c & 1) != 0 ? 0 : 1);
    is_free_.assign(exec, is_free);
    fixed_axes_.assign(exec, freedoms.fixed_axes);
    modes_.assign(exec, freedoms.modes);
    history_.resize(exec, 3 * cells.x.size() * 2 * md::history_slots);
    travel_.resize(exec, 3 * cells.x.size());
    outcomes.resize(exec, count);
    for_each("potentia::batch::start", exec, count,
             StartSearch{cells.arrays().plans, has_free_cells() ? modes_.data() : nullptr, settings.fmax,
                         searches_.resize(exec, count).data()});
  }

  /// Takes so many steps, and returns how many cells move on. Waits.
  Index advance(const Exec& exec, PackedCells<Exec>& cells, int steps = steps_per_look) {
    const Index stride = 3 * cells.x.size();
    md::History history{
        md::AtomArrays<Exec>::flat(cells.x), md::AtomArrays<Exec>::flat(cells.f), *fixed_axes_, *is_free_, {}, {}, 0};
    for (int k = 0; k < md::history_slots; ++k) {
      history.steps[k] = history_.data() + k * stride;
      history.changes[k] = history.steps[k] + md::history_slots * stride;
    }
    using Step = StepCell<Exec>;
    for (int step = 0; step < steps; ++step) {
      const ProfilingRegion region("potentia::batch::relaxation_step");
      cells.evaluate(exec, false, has_free_cells());
      const auto* virials =
          has_free_cells() ? reinterpret_cast<const typename Step::Virial*>(cells.virials.data()) : nullptr;
      for_each_team<threads_per_cell, 1, 8>("potentia::batch::step", exec, cells.cells_in_use(),
                                            Step{cells.arrays(), history, stride, travel_.data(), virials,
                                                 searches_.data(), outcomes.data(), most_steps_, cells.reach(), skin_},
                                            scratch_bytes<typename Step::Scratch>);
    }
    return cells.look(exec);
  }

  /// By cell, for those that are done.
  Buffer<Exec, md::SearchOutcome> outcomes{"potentia::batch::outcomes"};

 private:
  bool has_free_cells() const { return modes_.size() > 0; }

  double skin_ = 0;
  Index most_steps_ = 0;
  Buffer<Exec, double> is_free_{"potentia::batch::is_free"};
  Buffer<Exec, int> fixed_axes_{"potentia::batch::fixed_axes"};
  Buffer<Exec, md::CellModes> modes_{"potentia::batch::modes"};
  Buffer<Exec, md::Search> searches_{"potentia::batch::searches"};
  Buffer<Exec, float> history_{"potentia::batch::history"}, travel_{"potentia::batch::travel"};
};

}  // namespace potentia::detail::batch
