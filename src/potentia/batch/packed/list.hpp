// The kernels that give cells their slots and their neighbour lists. A cell is small, so every pair is tested.
#pragma once

#include <potentia/batch/packed/arrays.hpp>
#include <potentia/neighbors/device_list.hpp>

namespace potentia::detail::batch {

/// A team for each cell in use fills the arrays by slot.
template <class Exec>
struct PlaceCell {
  /// In cells, or in angstrom along an open axis. Further out, rounding would pass the list's margin.
  static constexpr double furthest = 1e6;
  PackedArrays a;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& member) const {
    const CellTeam<Exec> team(member);
    const int cell = a.in_use[member.league_rank()];
    const CellPlan& plan = a.plans[cell];
    if (plan.is_new && team.is_leader()) a.shapes[cell].since_list = {}, a.phases[cell] = Phase::moving;
    const Matrix frame = plan.is_new ? plan.frame : a.frame_now(plan, a.shapes[cell]);
    team.for_each(0, plan.atoms, [&](Index number) {
      const Index atom = plan.first_atom + number, slot = plan.first_slot + number;
      if (plan.is_new) wrap(cell, plan, atom);
      a.write_site(plan, frame, atom);
      a.slot_types[slot] = a.types[atom];
      a.cell_of_slot[slot] = cell;
      a.own_number[slot] = static_cast<int>(slot);
      a.ids[slot] = number;
      a.first_image[slot] = plan.first_image;
    });
    a.write_images(team, plan, frame);
  }

  KOKKOS_FUNCTION void wrap(int cell, const CellPlan& plan, Index atom) const {
    for (int c = 0; c < 3; ++c) {
      double fraction = plan.to_fractional.dot(c, a.x + 3 * atom);
      if (!(fabs(fraction) < furthest)) a.note_fault(cell, Faults::bad_position), fraction = 0;
      const double whole = plan.layers[c] > 0 ? floor(fraction) : 0;
      a.wraps[3 * atom + c] = static_cast<int>(whole);
      a.fractions[3 * atom + c] = fraction - whole;
      a.listed_at[3 * atom + c] = a.x[3 * atom + c];
    }
  }
};

/// A thread for each slot writes its row. It goes by the positions of the cell's last new list, so a cell that moves to
/// other slots keeps its rows, and its results do not depend on the other cells.
struct FindCellRows {
  static constexpr int longest_row = 1024;

  PackedArrays a;
  int* entries;
  int capacity;
  int* needed;  // the longest row that is over the capacity
  double range2;
  bool keeps_old_rows;

  KOKKOS_FUNCTION void operator()(Index slot) const {
    const int cell = a.cell_of_slot[slot];
    const CellPlan plan = a.plans[cell];
    if (keeps_old_rows && !plan.is_new) return;
    neighbors::RowWriter row{entries + neighbors::NeighborRows::interleaved_start(slot, capacity), capacity};
    const double* fractions = a.fractions + 3 * Index{plan.first_atom};
    const Index own = slot - plan.first_slot;
    const double at[3] = {fractions[3 * own], fractions[3 * own + 1], fractions[3 * own + 2]};
    const int others = a.phases[cell] == Phase::moving ? plan.atoms : 0;
    for (Index other = 0; other < others && row.count <= longest_row; ++other) {
      const double* there = fractions + 3 * other;
      const double apart[3] = {there[0] - at[0], there[1] - at[1], there[2] - at[2]};
      add_images(plan, apart, static_cast<std::uint32_t>(plan.first_slot + other), other == own, row);
    }
    int count = row.finish();
    if (count > longest_row) a.note_fault(cell, Faults::crowded), count = 0;
    if (count > capacity) Kokkos::atomic_fetch_max(needed, count);
    a.counts[slot] = count;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_images(const CellPlan& plan, const double (&apart)[3], std::uint32_t other,
                                              bool is_own, neighbors::RowWriter& row) const {
    int first[3], last[3];
    POTENTIA_UNROLL_ALL
    for (int c = 0; c < 3; ++c) {
      first[c] = greater(static_cast<int>(ceil(-apart[c] - plan.reach[c])), -plan.layers[c]);
      last[c] = lesser(static_cast<int>(floor(-apart[c] + plan.reach[c])), plan.layers[c]);
    }
    if (first[0] > last[0] || first[1] > last[1]) return;
    const auto append = [&](std::uint32_t code, int c, int image) -> std::uint32_t {
      const int count = 2 * plan.layers[c] + 1;
      return code * count + (image < 0 ? image + count : image);
    };
    for (int k = first[2]; k <= last[2]; ++k)
      for (int j = first[1]; j <= last[1]; ++j)
        for (int i = first[0]; i <= last[0]; ++i) {
          const double s[3] = {apart[0] + i, apart[1] + j, apart[2] + k};
          const double d[3] = {plan.frame.combine(s, 0), plan.frame.combine(s, 1), plan.frame.combine(s, 2)};
          const std::uint32_t code = append(append(append(0, 2, k), 1, j), 0, i);
          if (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] < range2 && !(is_own && code == 0))
            row.push(static_cast<int>(code << slot_bits | other));
        }
  }
};

}  // namespace potentia::detail::batch
