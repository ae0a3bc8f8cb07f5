// How a device holds many cells, as its kernels see them.
//
// A cell's atoms keep their places in the arrays by atom. The force field sees only the cells in use, end to end in the
// arrays by slot. So cells that are done can be dropped without moving the others' state.
#pragma once

#include <potentia/batch/packed/cell_team.hpp>
#include <potentia/forces/faults.hpp>
#include <potentia/neighbors/images.hpp>
#include <potentia/neighbors/strain.hpp>

namespace potentia::detail::batch {

using neighbors::Strain;

/// An entry of the list has this many bits for its slot, and the rest for one of its own cell's images.
inline constexpr int slot_bits = 22, most_images_per_cell = 1 << (32 - slot_bits);

enum class Phase : int {
  moving,
  needs_list,  ///< It rests until the host next looks.
  done,
  failed  ///< It is left to a single call, which also names the cause.
};

/// What the host decides for a cell.
struct CellPlan {
  int first_atom, atoms, first_slot, first_image, images;
  bool is_new;  ///< Its list starts anew, from the present positions.
  // These are of the last new list.
  Matrix frame, to_fractional;
  int layers[3];    ///< Of images to each side. Only an open axis has none.
  double reach[3];  ///< The list's range, in fractional coordinates.
};

struct CellShape {
  Matrix vectors;
  Strain since_list;
};

struct PackedArrays {
  const int* in_use;  // the cells that have slots

  // By cell.
  const CellPlan* plans;
  CellShape* shapes;
  Phase* phases;
  Index* faults;  // [cell][kind], as in Faults

  // By atom.
  double *x, *listed_at, *fractions;  // [atom][3]; the last two are of the last new list
  int* wraps;                         // [atom][3]: the frame's vectors that then lay between the cell and the atom
  const int* types;

  // By slot.
  double* sites;  // [slot][3]: x less the wraps
  int *slot_types, *cell_of_slot, *own_number, *counts;
  Index* ids;  // an atom's number within its cell
  std::uint32_t* first_image;

  Packet<double, 4>* images;

  KOKKOS_FUNCTION bool has_fault(Index cell) const {
    bool found = false;
    for (int kind = 0; kind < Faults::past_table; ++kind) found |= faults[cell * Faults::kinds + kind] != Faults::none;
    return found;
  }
  KOKKOS_FUNCTION void note_fault(Index cell, Faults::Kind kind) const {
    Kokkos::atomic_fetch_min(faults + cell * Faults::kinds + kind, Index{0});
  }

  KOKKOS_FUNCTION static Matrix frame_now(const CellPlan& plan, const CellShape& shape) {
    Matrix frame;
    for (int c = 0; c < 3; ++c)
      for (int v = 0; v < 3; ++v) frame.row[c][v] = shape.since_list.moved(plan.frame.row[c], v);
    return frame;
  }

  KOKKOS_FUNCTION void write_site(const CellPlan& plan, const Matrix& frame, Index atom) const {
    const Index slot = atom - plan.first_atom + plan.first_slot;
    for (int v = 0; v < 3; ++v) sites[3 * slot + v] = x[3 * atom + v] - frame.combine(wraps + 3 * atom, v);
  }

  template <class Exec>
  KOKKOS_FUNCTION void write_images(const CellTeam<Exec>& team, const CellPlan& plan, const Matrix& frame) const {
    team.for_each(
        0, plan.images,
        neighbors::ListImages{frame, {plan.layers[0], plan.layers[1], plan.layers[2]}, images + plan.first_image});
  }
};

}  // namespace potentia::detail::batch
