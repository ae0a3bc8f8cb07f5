// Mass distributions that are hard for a tree code, and the measure of its errors.
#pragma once

#include <support/problems.hpp>

namespace potentia::support {

/// The names that mass_model() takes.
const std::vector<std::string>& mass_model_names();

/// Particles at rest, in random order. The lattices take the largest number up to n that fills them.
Cluster mass_model(const std::string& name, std::int64_t n, std::uint64_t seed = 1);

struct ErrorSpread {
  double rms, percentile_99;
};

/// The relative errors of potentials (width 1) or accelerations (width 3). An acceleration counts as at least 1% of the
/// median one.
ErrorSpread relative_errors(const std::vector<double>& found, const std::vector<double>& exact, int width);

}  // namespace potentia::support
