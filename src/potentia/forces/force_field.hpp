// The seam between a potential and whatever evaluates it: a system of the drivers, or a host code's plugin.
#pragma once

#include <potentia/forces/outputs.hpp>
#include <potentia/forces/results.hpp>
#include <potentia/neighbors.hpp>

#include <string>

namespace potentia::detail {

struct AtomRange {
  Index first, end;
};

/// An exchange passes over an index with this value, and leaves its place in the buffer alone.
inline constexpr int no_atom = INT32_MIN;

/// What a force field needs of its caller.
struct FieldNeeds {
  double reach;  ///< The list, and the ghosts, must hold all atoms within this distance of an owned atom.
  ListKind list = ListKind::fastest;
  /// The forward exchange: how many values an owner sends to each of its ghosts between the passes, if any.
  int forward_width = 0;
  /// The reverse exchange: the outputs have rows for the ghosts, whose forces and virials the caller adds to their
  /// owners'. So it does with their energies, which are zero unless pairs_once().
  bool acts_on_ghosts = false;
  /// Whether a pass can take some of the owned atoms, while the ghosts of the others are under way.
  bool takes_ranges = false;
  /// The exchange of sums: how many values each ghost sends to its owner after the first pass, if any.
  int sums_width = 0;

  /// Whether the field has accepted ForceField::offer_pairs_once(), so that the caller must keep that promise.
  bool pairs_once() const { return sums_width > 0; }
};

/// An evaluation is begin(), copy() on all atoms and ghosts, first_pass(), the exchange of sums, the forward
/// exchange, second_pass(), finish() and the reverse exchange. A potential that needs only one pass makes it the
/// second.
template <class Exec>
class ForceField {
 public:
  virtual ~ForceField() = default;

  virtual FieldNeeds needs() const = 0;
  /// Offers, or withdraws, a promise: of the two processes that own the atoms of a pair, only one has the other atom as
  /// a ghost in its NeighborList. The same goes for a process and its own periodic image. Every pair with a ghost then
  /// counts in full. Read needs() afterwards: EAM and ADP accept on the host, and all else needs every ghost.
  virtual void offer_pairs_once(bool /*is_offered*/) {}
  /// A text that is equal for two force fields if they give the same forces. Ranks compare it.
  virtual std::string fingerprint() const = 0;

  /// The arguments must stay valid until finish(). With `ids`, one for each atom, errors name atoms by those.
  virtual void begin(const Exec& exec, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
                     const Neighbors<Exec>& list, const ForceOutputs<Exec>& outputs, const Index* ids) = 0;
  /// Takes in the positions of these atoms or ghosts.
  virtual void copy(const Exec& exec, AtomRange range) = 0;
  virtual void first_pass(const Exec& /*exec*/, AtomRange /*range*/) {}
  /// The exchange of sums, with sums_width values for each index. An owner may repeat, and gets its sums in order.
  virtual void pack_sums(const Exec& /*exec*/, Span<const int> /*ghosts*/, Span<double> /*buffer*/) {}
  virtual void add_sums(const Exec& /*exec*/, Span<const int> /*atoms*/, Span<const double> /*buffer*/) {}
  /// The forward exchange, with forward_width values for each index.
  virtual void pack(const Exec& /*exec*/, Span<const int> /*atoms*/, Span<double> /*buffer*/) {}
  virtual void unpack(const Exec& /*exec*/, Span<const int> /*ghosts*/, Span<const double> /*buffer*/) {}
  /// Leaves the forces in the outputs.
  virtual void second_pass(const Exec& exec, AtomRange range) = 0;
  /// Leaves the per-atom energies and virials in the outputs, and returns this process's part of the totals. It waits
  /// only if a total is wanted. If nothing but forces is wanted, it need not be called.
  virtual ForceTotals finish(const Exec& exec) = 0;

  /// Throws for any fault that the kernels found since the last call. Waits.
  virtual ForceStatus check(const Exec& exec) = 0;
};

/// A whole evaluation with no exchange, for a list without ghosts or a field that sends nothing forward.
template <class Exec>
ForceTotals evaluate_at_once(const Exec& exec, ForceField<Exec>& field,
                             typename Identity<PositionsRef<Exec>>::type positions, Ref<Exec, const int*> types,
                             const Neighbors<Exec>& list, const ForceOutputs<Exec>& outputs) {
  const AtomRange owned{0, neighbors::NeighborAccess::rows(list).owned};
  field.begin(exec, positions, types, list, outputs, nullptr);
  field.copy(exec, {0, length(*positions)});
  field.first_pass(exec, owned);
  field.second_pass(exec, owned);
  return field.finish(exec);
}

}  // namespace potentia::detail
