// Gravity between particles of which each rank holds some, for mpi::Gravity and for leapfrog.
#pragma once

#include <potentia/gravity.hpp>
#include <potentia/mpi/communicator.hpp>

namespace potentia::detail::mpi {

template <class Exec>
struct GravityMethods;

struct GravityCall {
  const char* function;  ///< As errors name it.
  bool with_energy = false;
  /// Whether the work that this sum measures sets the next sums' division among the ranks.
  bool learns = true;
};

/// The constructor and sum() are collective, and throw on all ranks or on none.
template <class Exec>
class DividedGravity {
 public:
  using Particles = typename Gravity<Exec>::Particles;
  using Field = typename Gravity<Exec>::Field;

  DividedGravity(Communicator& comm, const GravityOptions& options);

  /// Fills the outputs that are given. Returns the energy of all ranks' particles, if the call asks for it.
  double sum(const Exec& exec, const GravityCall& call, const Particles& own, const Field& out);

  /// These four describe the last sum.
  Index coincident_pairs() const;
  GravityMethod method_used() const;
  /// The rank that summed each of this rank's particles. It is empty after a direct sum, which moves no targets.
  Span<const int> owners() const;
  /// How many particles of all ranks were summed on another rank than their own.
  Index particles_away() const;

 private:
  Owner<GravityMethods<Exec>> methods_;
};

}  // namespace potentia::detail::mpi
