#include <setup/idle_options.hpp>

#include <algorithm>

namespace potentia::setup {

using detail::concatenate;

void check_run_options(const RunOptionsGiven& given, bool can_be_steered, const Front& front) {
  const auto needs = [&](bool is_idle, const char* option, const char* other) {
    if (is_idle && !can_be_steered) detail::fail(front.option(option), " requires ", front.option(other));
    if (is_idle) front.warn(concatenate(front.option(option), " has no effect without ", front.option(other)));
  };
  needs(given.damping && !given.langevin, "damping", "langevin");
  needs(given.barostat && !given.pressure, "barostat", "pressure");
  needs(given.barostat_damping && !given.pressure, "barostat_damping", "pressure");
  if (given.pressure && !given.langevin)
    detail::fail("the barostat needs a thermostat, so ", front.option(given.barostat ? "barostat" : "pressure"),
                 " requires ", front.option("langevin"));
}

void check_zero_momentum(const Structure& start, const Front& front) {
  const auto is_anchored = [&](int c) {
    return std::any_of(start.fixed.begin(), start.fixed.end(), [c](const auto& axes) { return axes[c]; });
  };
  if (is_anchored(0) && is_anchored(1) && is_anchored(2))
    front.warn(front.option("zero_momentum") + " has no effect, since fixed atoms hold the others along every axis");
}

void check_gravity_options(const GravityOptionsGiven& given, const Front& front) {
  const auto fmm = [&] { return front.option("method", "fmm"); };
  if (given.spline && !given.any_softening)
    front.warn(front.option("kernel", "spline") + " has no effect without a softening");
  if (!given.fmm) {
    if (given.tolerance) front.warn(concatenate(front.option("tolerance"), " has no effect without ", fmm()));
    return;
  }
  if (given.precision)
    front.warn(concatenate(front.option("precision"), " has no effect with ", fmm(), "; ", front.option("tolerance"),
                           " sets its error"));
  if (given.tolerance > 0 && given.tolerance < 1e-6)
    front.warn(concatenate("with a tolerance below 1e-6, ", fmm(), " takes the direct sum"));
}

}  // namespace potentia::setup
