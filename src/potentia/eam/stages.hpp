// The passes on a part of the atoms at a time, so that other atoms' data can be under way meanwhile.
#pragma once

#include <potentia/eam.hpp>
#include <potentia/eam/pass_data.hpp>

namespace potentia::detail::eam {

/// Eam::densities() is begin(), copy() and densities() on all atoms; Eam::forces() is forces() and collect().
/// A pass on a range needs the stage before it on those atoms and their neighbours.
template <class Exec>
struct EamStages {
  using Outputs = typename Eam<Exec>::Outputs;

  /// Whether a pass over a NeighborList can take some of the owned atoms. The host's half list cannot: there an atom
  /// gets terms from the rows of other atoms.
  static constexpr bool takes_ranges = !vector_form<Exec>;

  Eam<Exec>& eam;

  /// Lets the host's pair cache pass its usual limit for an atom, up to so many bytes in all. It touches only what it
  /// needs.
  void allow_cache(Index bytes);
  /// With `ids`, one for each atom, errors and check() name atoms by those.
  void begin(PositionsRef<Exec> positions, ViewRef<Exec, const int*> types, const Neighbors<Exec>& neighbors,
             const Index* ids = nullptr);
  /// Tells the density pass what the force pass will be asked for. Otherwise it expects what was asked for last.
  void expect(const Outputs& outputs);
  void copy(const Exec& exec, AtomRange range);
  void densities(const Exec& exec, AtomRange range);
  /// Like Eam::pack_densities(), but for the complete sums of owned atoms, with any list.
  void read_densities(const Exec& exec, ViewRef<Exec, const int*> indices, ViewRef<Exec, double*> buffer);
  void forces(const Exec& exec, AtomRange range, const Outputs& outputs);
  EamTotals collect(const Exec& exec, const Outputs& outputs);
  /// The same, but it saves a wait by leaving any faults for check().
  EamTotals collect_unchecked(const Exec& exec, const Outputs& outputs);
};

}  // namespace potentia::detail::eam
