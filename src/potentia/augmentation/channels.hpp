// A species' Q_ij(G) as a sum of channels.
//
// A channel is one radial charge's transform times one harmonic, B(G) = q^L(|G|) R_LM(G / |G|), and is real. Those of
// even L make up the real part of Q_ij, and those of odd L the imaginary part. So all products over channels are real.
// Two each of s, p and d projectors have 138 channels, against 342 real and imaginary parts of the Q_ij with i <= j.
#pragma once

#include <potentia/projectors/species.hpp>

namespace potentia::detail::augmentation {

/// Row i has the terms from starts[i] up to starts[i + 1].
struct SparseMatrix {
  struct Term {
    int column;
    double factor;
  };
  std::vector<int> starts{0};
  std::vector<Term> terms;
};

struct Channels {
  /// The radial charges that are not zero, by L: first the even ones, then the odd ones. Each has 2L + 1 channels.
  projectors::RadialFunctions radial;
  int rows = 0, count = 0, even_count = 0;
  /// The factor of channel c in Q_ij is at (c, rows i + j) in the first, and transposed in the second. It holds the
  /// Gaunt coefficient, 4 pi, the sign of (-i)^L and the harmonic's norm.
  SparseMatrix by_channel, by_element;
};

/// Checks the species' charges.
Channels channels_of(const projectors::SpeciesCheck& check, const Pseudopotential& species);

}  // namespace potentia::detail::augmentation
