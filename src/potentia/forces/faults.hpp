// What kernels find wrong with their input, kept in device memory until the caller asks.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/neighbors/rows.hpp>

#include <algorithm>

namespace potentia::detail {

/// For each kind of fault, the lowest atom that has it. The caller may read this many steps later. With MPI the atoms
/// have changed places by then, so they are named by their ids.
struct Faults {
  /// All before past_table are errors.
  enum Kind { bad_type, bad_position, bad_neighbor, bad_index, crowded, coincident, bad_force, past_table, kinds };
  static constexpr Index none = INT64_MAX;
  /// A many-body potential takes so many atoms around each. Its work grows with their square.
  static constexpr int most_within_reach = 1024;
  Index* lowest;            // [kinds]
  const Index* ids;         // [atom], or null if an atom's place is its id
  const int* cell_of_atom;  // if this is not null, `lowest` is [cell][kinds]

  KOKKOS_FUNCTION void note_number(Kind kind, Index number) const { Kokkos::atomic_fetch_min(lowest + kind, number); }
  KOKKOS_FUNCTION void note(Kind kind, Index atom) const {
    const Index number = ids != nullptr ? ids[atom] : atom;
    // With one address for both cases, CUDA 13.0 reads its zero offset too early, which fails under compute-sanitizer.
    if (cell_of_atom == nullptr) return note_number(kind, number);
    Kokkos::atomic_fetch_min(lowest + Index{cell_of_atom[atom]} * kinds + kind, number);
  }
};

/// Where a force goes, once it is complete.
struct ForceOutput {
  EitherArray<double**, float**> forces;
  bool add;

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void store(Index atom, const Real* force, const Faults& faults) const {
    if (!is_finite(force[0] + force[1] + force[2])) faults.note(Faults::bad_force, atom);
    if (length(forces) > 0)
      for (int v = 0; v < 3; ++v) forces.store(force[v], add, atom, v);
  }
};

/// Thrown for atoms at one place, and for a force that is not finite. The passes have then done all their work.
struct ForceError : AtomError {
  explicit ForceError(const AtomError& error) : AtomError(error) {}
};

template <class Exec>
class FaultLog {
 public:
  /// For messages: `owner` is the public class, and `other_cause` tells what else can spoil a force.
  FaultLog(const Exec& exec, const char* owner, const char* other_cause = "")
      : owner_(owner), other_cause_(other_cause) {
    clear(exec);
  }

  /// The faults of a list of many cells go to that list, and not into the log.
  Faults for_kernels(const Index* ids, const neighbors::FaultsByCell& by_cell) const {
    return {by_cell.lowest != nullptr ? by_cell.lowest : lowest_.data(), ids, by_cell.cell_of_atom};
  }
  void clear(const Exec& exec) { lowest_.fill(exec, Faults::kinds, Index{Faults::none}); }

  /// Returns the first atom past the embedding table. If there is an error, it clears the log and throws. Waits.
  Index read(const Exec& exec) {
    const std::vector<Index> found = lowest_.to_host(exec);
    const auto kind = static_cast<int>(
        std::find_if(found.begin(), found.end(), [](Index atom) { return atom != Faults::none; }) - found.begin());
    if (kind >= Faults::past_table) return found[Faults::past_table];
    const std::string causes[][2] = {
        {"the type of atom ", " has no element"},
        {"the position of atom ", " is not finite"},
        {"the neighbours of atom ", " are out of range"},
        {"entry ", " of the indices to pack or unpack is out of range"},
        {"too many atoms lie within reach of atom ",
         concatenate("; the limit is ", Faults::most_within_reach, " (are the lengths in the right unit?)")},
        {"atom ", " lies at the same place as another"},
        {"the force on atom ", concatenate(" is not finite: it is too close to another", other_cause_)}};
    clear(exec);
    const AtomError error(concatenate("potentia::", owner_, ": ", causes[kind][0]), found[kind], causes[kind][1]);
    if (kind >= Faults::coincident) throw ForceError(error);
    throw AtomError(error);
  }

 private:
  const char *owner_, *other_cause_;
  Buffer<Exec, Index> lowest_{"potentia::faults"};
};

}  // namespace potentia::detail
