#pragma once

#include <cmath>
#include <vector>

namespace potentia::detail {

/// Simpson's rule in the mesh index, times r^power, for three points or more. With an even count, the last interval
/// takes the parabola through the last three points, as in Quantum ESPRESSO 7.
inline std::vector<double> simpson_weights(const std::vector<double>& r, const std::vector<double>& rab, int power) {
  const std::size_t n = r.size();
  std::vector<double> weights(n);
  for (std::size_t i = 0; i + 2 < n; i += 2) weights[i] += 1. / 3, weights[i + 1] += 4. / 3, weights[i + 2] += 1. / 3;
  if (n % 2 == 0) weights[n - 3] -= 1. / 12, weights[n - 2] += 8. / 12, weights[n - 1] += 5. / 12;
  for (std::size_t i = 0; i < n; ++i) weights[i] *= rab[i] * std::pow(r[i], power);
  return weights;
}

}  // namespace potentia::detail
