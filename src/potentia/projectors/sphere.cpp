#include <potentia/projectors.hpp>

#include <algorithm>

namespace potentia {

std::vector<std::array<int, 3>> gk_sphere(const Mat3& cell, const Vec3& k, double cutoff) {
  using namespace detail;
  using namespace detail::projectors;
  constexpr double most_candidates = 2e8;
  if (!spans_space(cell)) fail("potentia::gk_sphere: the cell vectors must be finite and independent");
  if (!(norm(k) <= 1e6)) fail("potentia::gk_sphere: k must be finite and at most 1e6 long");
  if (!(cutoff >= 0)) fail("potentia::gk_sphere: the cutoff is ", cutoff, ", expected a number that is not negative");

  Vec3 reach{};
  double candidates = 1;
  for (int c = 0; c < 3; ++c) {
    reach[c] = cutoff * norm(cell[c]) / (2 * pi) + 1e-9;
    candidates *= 2 * reach[c] + 1;
  }
  if (!(candidates <= most_candidates))
    fail("potentia::gk_sphere: a cutoff of ", cutoff, " in this cell spans a box of ", candidates,
         " G-vectors; the limit is ", most_candidates);

  const Mat3 reciprocal = dual(cell);
  const auto low = [&](int c) { return static_cast<int>(std::ceil(-k[c] - reach[c])); };
  std::vector<std::pair<double, std::array<int, 3>>> found;
  for (int a = low(0); a + k[0] <= reach[0]; ++a)
    for (int b = low(1); b + k[1] <= reach[1]; ++b)
      for (int c = low(2); c + k[2] <= reach[2]; ++c) {
        const Vec3 q = combine({a + k[0], b + k[1], c + k[2]}, reciprocal);
        const double size = 2 * pi * std::sqrt(dot(q, q));
        if (size <= cutoff) found.push_back({size, {a, b, c}});
      }
  std::sort(found.begin(), found.end());
  std::vector<std::array<int, 3>> miller;
  miller.reserve(found.size());
  for (const auto& entry : found) miller.push_back(entry.second);
  return miller;
}

}  // namespace potentia
