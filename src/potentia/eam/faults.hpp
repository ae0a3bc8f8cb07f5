// What kernels find wrong with their input, kept in device memory until the caller asks.
#pragma once

#include <potentia/core/buffer.hpp>

#include <algorithm>

namespace potentia::detail::eam {

/// For each kind of fault, the lowest atom that has it. The caller may read this many steps later. With MPI the atoms
/// have changed places by then, so they are named by their ids.
struct Faults {
  /// All before past_table are errors.
  enum Kind { bad_type, bad_position, bad_neighbor, bad_index, coincident, bad_force, past_table, kinds };
  static constexpr Index none = INT64_MAX;
  Index* lowest;     // [kinds]
  const Index* ids;  // [atom], or null if an atom's place is its id

  KOKKOS_FUNCTION void note_number(Kind kind, Index number) const { Kokkos::atomic_fetch_min(lowest + kind, number); }
  KOKKOS_FUNCTION void note(Kind kind, Index atom) const { note_number(kind, ids != nullptr ? ids[atom] : atom); }
};

/// Thrown for atoms at one place, and for a force that is not finite. The passes have then done all their work.
struct ForceError : AtomError {
  explicit ForceError(const AtomError& error) : AtomError(error) {}
};

template <class Exec>
class FaultLog {
 public:
  explicit FaultLog(const Exec& exec) { clear(exec); }

  Faults for_kernels(const Index* ids) const { return {lowest_.data(), ids}; }
  void clear(const Exec& exec) { lowest_.fill(exec, Faults::kinds, Index{Faults::none}); }

  /// Returns the first atom past the embedding table. If there is an error, it clears the log and throws. Waits.
  Index read(const Exec& exec) {
    constexpr const char* causes[][2] = {
        {"the type of atom ", " has no element"},
        {"the position of atom ", " is not finite"},
        {"the neighbours of atom ", " are out of range"},
        {"entry ", " of the indices to pack or unpack is out of range"},
        {"atom ", " lies at the same place as another"},
        {"the force on atom ", " is not finite: it is too close to another, or a ghost near it got no F'"}};
    const std::vector<Index> found = lowest_.to_host(exec);
    for (int kind = 0; kind < Faults::past_table; ++kind) {
      if (found[kind] == Faults::none) continue;
      clear(exec);
      const std::string start = concatenate("potentia::Eam: ", causes[kind][0]);
      if (kind >= Faults::coincident) throw ForceError(AtomError(start, found[kind], causes[kind][1]));
      throw AtomError(start, found[kind], causes[kind][1]);
    }
    return found[Faults::past_table];
  }

 private:
  Buffer<Exec, Index> lowest_{"potentia::eam::faults"};
};

}  // namespace potentia::detail::eam
