// The accelerations that REBOUND's basic gravity would give, from Potentia's sums.
#pragma once

#include <potentia/gravity.hpp>
#include <rebound/simulation.hpp>

namespace potentia::rebound {

/// Overwrites each particle's acceleration. Of the options it takes the method, the tolerance and the precision.
/// Only within runtime::call().
void set_accelerations(const Simulation& simulation, const GravityOptions& options);

}  // namespace potentia::rebound
