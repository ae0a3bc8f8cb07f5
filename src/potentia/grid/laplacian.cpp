#include <potentia/grid/laplacian.hpp>

#include <algorithm>
#include <numeric>

namespace potentia::detail::grid {
namespace {

using Step = std::array<int, 3>;
/// The six components of a symmetric matrix.
using Tensor = std::array<double, 6>;
constexpr int row_of[] = {0, 1, 2, 1, 0, 0}, column_of[] = {0, 1, 2, 2, 2, 1};

template <class Element>
Tensor tensor_of(const Element& element) {
  Tensor tensor{};
  for (int i = 0; i < 6; ++i) tensor[i] = element(row_of[i], column_of[i]);
  return tensor;
}

Tensor square_of(const Step& step) {
  return tensor_of([&](int a, int b) { return step[a] * step[b]; });
}

double inner(const Tensor& a, const Tensor& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

void subtract(Tensor& from, double factor, const Tensor& tensor) {
  for (int i = 0; i < 6; ++i) from[i] -= factor * tensor[i];
}

/// The three axes, and then the diagonals by their length.
std::vector<Step> candidates(const Mat3& grid_vectors) {
  std::vector<Step> steps{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  for (int i = 14; i < 27; ++i) {
    const Step step{i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1};
    if (std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]) > 1) steps.push_back(step);
  }
  const auto length_of = [&](const Step& s) {
    return norm(combine({1.0 * s[0], 1.0 * s[1], 1.0 * s[2]}, grid_vectors));
  };
  std::stable_sort(steps.begin() + 3, steps.end(),
                   [&](const Step& a, const Step& b) { return length_of(a) < length_of(b); });
  return steps;
}

/// Writes the metric as a sum of weight * step step^T, over the first six candidates that are independent.
std::vector<StencilDirection> shortest_directions(const Mat3& grid_vectors, const Tensor& metric) {
  std::vector<StencilDirection> directions;
  std::vector<Tensor> orthogonal;  // each square, less its parts along the earlier ones
  for (const Step& step : candidates(grid_vectors)) {
    Tensor rest = square_of(step);
    for (const Tensor& earlier : orthogonal) subtract(rest, inner(rest, earlier) / inner(earlier, earlier), earlier);
    if (inner(rest, rest) < 1e-9) continue;
    orthogonal.push_back(rest);
    directions.push_back({step});
  }
  Tensor left = metric;
  for (int d = 5; d >= 0; --d) {
    directions[d].weight = inner(left, orthogonal[d]) / inner(orthogonal[d], orthogonal[d]);
    subtract(left, directions[d].weight, square_of(directions[d].step));
  }
  const double rounding = 1e-14 * std::sqrt(inner(metric, metric));
  const auto is_idle = [&](const StencilDirection& direction) { return std::abs(direction.weight) < rounding; };
  directions.erase(std::remove_if(directions.begin(), directions.end(), is_idle), directions.end());
  return directions;
}

std::vector<StencilDirection> checked_directions(std::vector<StencilDirection> directions, const Tensor& metric) {
  Tensor left = metric;
  std::vector<Step> seen;
  for (auto& [step, weight] : directions) {
    if (step == Step{} || std::any_of(step.begin(), step.end(), [](int i) { return i < -1 || i > 1; }))
      fail("potentia::GridHamiltonian: the step (", joined(step), ") does not lead to one of a point's 26 neighbours");
    if (step < Step{}) step = {-step[0], -step[1], -step[2]};
    if (std::count(seen.begin(), seen.end(), step) > 0)
      fail("potentia::GridHamiltonian: the direction (", joined(step), ") is given twice");
    seen.push_back(step);
    subtract(left, weight, square_of(step));
  }
  if (!(inner(left, left) <= 1e-12 * inner(metric, metric)))
    fail("potentia::GridHamiltonian: the directions and their weights do not add up to the Laplacian of this grid");
  return directions;
}

}  // namespace

Laplacian::Laplacian(const RealSpaceGrid& grid) : radius(grid.radius) {
  if (radius < 1 || radius > max_radius)
    fail("potentia::GridHamiltonian: the radius is ", radius, ", expected 1 to ", max_radius);
  if (!spans_space(grid.grid_vectors)) fail("potentia::GridHamiltonian: grid_vectors must be finite and independent");

  // The central differences of the highest order: 2 (-1)^(k+1) R!^2 / (k^2 (R-k)! (R+k)!).
  double ratio = -2;
  for (int k = 1; k <= radius; ++k) {
    ratio *= -static_cast<double>(radius - k + 1) / (radius + k);
    coefficients[k] = ratio / (k * k);
    coefficients[0] -= 2 * coefficients[k];
  }

  // The Laplacian is the sum of metric[a][b] times the derivative by the indices a and b.
  const Mat3 inverse = dual(grid.grid_vectors);
  const Tensor metric = tensor_of([&](int a, int b) { return dot(inverse[a], inverse[b]); });
  directions = grid.directions.empty() ? shortest_directions(grid.grid_vectors, metric)
                                       : checked_directions(grid.directions, metric);
}

double Laplacian::centre() const {
  double sum = 0;
  for (const StencilDirection& direction : directions) sum += direction.weight * coefficients[0];
  return sum;
}

double Laplacian::bound() const {
  double sum = 0;
  for (const StencilDirection& direction : directions)
    for (int k = -radius; k <= radius; ++k) sum += std::abs(direction.weight * coefficients[std::abs(k)]);
  return sum;
}

}  // namespace potentia::detail::grid
