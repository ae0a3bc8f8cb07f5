// The seam between a system and its potential.
#pragma once

#include <potentia/eam/stages.hpp>
#include <potentia/md/atoms.hpp>
#include <potentia/md/units.hpp>

#include <string>

namespace potentia::detail::md {

/// What an evaluation gives beside the forces.
enum class Wanted {
  forces,
  virial,
  totals,  // the energy and the virial; it also throws for what went wrong since the last such evaluation
  per_atom
};

/// A potential that takes two passes over a neighbour list, between which each ghost gets its owner's values.
/// An evaluation is begin(), copy(), first_pass(), the exchange, second_pass() and, for more than forces, totals().
template <class Exec>
class ForceField {
 public:
  virtual ~ForceField() = default;

  virtual double cutoff() const = 0;
  /// The values that an atom sends to each of its ghosts.
  virtual int exchange_width() const = 0;
  /// Whether a pass can take some of the owned atoms, while the ghosts of the others are under way.
  virtual bool takes_ranges() const = 0;
  /// A text that is equal for two force fields if they give the same forces. Ranks compare it.
  virtual std::string fingerprint() const = 0;

  virtual void begin(const Exec& exec, const AtomArrays<Exec>& atoms, const Neighbors<Exec>& list, Wanted wanted) = 0;
  /// Takes in the positions of these atoms or ghosts.
  virtual void copy(const Exec& exec, AtomRange range) = 0;
  virtual void first_pass(const Exec& exec, AtomRange range) = 0;
  virtual void pack(const Exec& exec, Span<int> atoms, Span<double> buffer) = 0;
  virtual void unpack(const Exec& exec, Span<int> ghosts, Span<double> buffer) = 0;
  /// Leaves the forces in the atoms' arrays.
  virtual void second_pass(const Exec& exec, AtomRange range) = 0;

  /// The owned atoms' energy and virial, and any faults that the kernels found. Both calls wait.
  virtual EamTotals totals(const Exec& exec) = 0;
  virtual EamStatus check(const Exec& exec) = 0;
  /// After an evaluation with Wanted::per_atom: [atom] and [atom][6].
  virtual Span<double> energies() const = 0;
  virtual Span<double> virials() const = 0;
};

}  // namespace potentia::detail::md
