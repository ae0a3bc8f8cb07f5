// The rows of `potentia demo`. Each runs one method on a built-in problem whose answer is known.
#pragma once

#include <cli/output.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cmath>

namespace potentia::cli::demo {

using Exec = Kokkos::DefaultExecutionSpace;

struct Outcome {
  const char *kernel, *quantity;
  double computed, known;
  double tolerance;  ///< The largest relative error that passes.
  double rate;
  const char* rate_unit;
};

/// The best of three calls, after one that allocates. A call that takes over 0.1 s is timed only once.
template <class Call>
double seconds_for(const Call& call) {
  call();
  Exec().fence();
  double best = HUGE_VAL;
  for (int i = 0; i < 3; ++i) {
    const Stopwatch clock;
    call();
    Exec().fence();
    best = std::min(best, clock.seconds());
    if (best > 0.1) break;
  }
  return best;
}

// Electronic structure, in demo_electrons.cpp.
Outcome field();
Outcome radial();
Outcome bessel();
Outcome projectors();
Outcome spin_orbit();
Outcome augmentation();

// Metals and stars, in demo_particles.cpp.
Outcome eam();
Outcome adp();
Outcome meam();
Outcome relaxation();
Outcome constant_pressure();
Outcome gravity();
Outcome multipole();
Outcome regular_force();

}  // namespace potentia::cli::demo
