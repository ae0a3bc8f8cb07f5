// What the kernels need of a MEAM potential, worked out on the host for the elements in use.
#pragma once

#include <potentia/meam/embedding.hpp>
#include <potentia/meam/potential.hpp>

#include <vector>

namespace potentia::detail::meam {

/// The partial density of order l that an atom gives at a distance r is scale * exp(-beta[l] (r / re - 1)).
struct AtomicDensity {
  double scale, re, beta[4];
};

/// A third atom screens a pair fully below c_min, and not at all from c_max on.
struct ScreeningLimits {
  double c_min, c_max;
};

struct Tables {
  double cutoff, cutoff_width;  ///< rc and delr
  EmbeddingRules rules;
  std::vector<AtomicDensity> densities;             ///< [a]
  std::vector<EmbeddingTerms> embeddings;           ///< [a]
  std::vector<ScreeningLimits> screening;           ///< [a][b][k] for the pair a-b; the same for b-a
  double step;                                      ///< of the pair functions
  std::vector<std::vector<double>> pair_functions;  ///< [a][b]: phi at k * step, for hermite_cubics(); the same for b-a
};

/// Throws a potentia::Error unless the potential is complete and its numbers make sense.
void check_potential(const MeamPotential& potential);

/// `used` lists the potential's elements that a, b and k count.
Tables tabulate(const MeamPotential& potential, const std::vector<int>& used);

}  // namespace potentia::detail::meam
