// Options that will not have the effect that they seem to have.
#pragma once

#include <setup/front.hpp>

namespace potentia::setup {

/// Which of a run's options are given.
struct RunOptionsGiven {
  bool langevin = false, damping = false, pressure = false, barostat = false, barostat_damping = false;
};

/// An option that lacks the one it depends on is refused. If the run can be steered, that may yet come, so it is warned
/// of.
void check_run_options(const RunOptionsGiven& given, bool can_be_steered, const Front& front);

void check_zero_momentum(const Structure& start, const Front& front);

struct GravityOptionsGiven {
  bool fmm = false, precision = false, spline = false, any_softening = false;
  std::optional<double> tolerance{};
};

void check_gravity_options(const GravityOptionsGiven& given, const Front& front);

}  // namespace potentia::setup
