#pragma once

#include <array>
#include <cfloat>
#include <cmath>
#include <vector>

namespace potentia {

using Vec3 = std::array<double, 3>;
using Mat3 = std::array<Vec3, 3>;  ///< Three vectors, one a row.

/// A simulation cell of any shape and handedness. The vector of an axis that is not periodic is ignored.
struct Cell {
  Mat3 vectors{};
  std::array<bool, 3> periodic{};
};

namespace detail {

inline constexpr double pi = 3.14159265358979323846;

inline double dot(const Vec3& a, const Vec3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline double norm(const Vec3& a) { return std::hypot(a[0], a[1], a[2]); }
inline Vec3 scaled(const Vec3& a, double s) { return {a[0] * s, a[1] * s, a[2] * s}; }

inline Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline bool is_finite(const Vec3& a) { return std::isfinite(a[0]) && std::isfinite(a[1]) && std::isfinite(a[2]); }
inline bool is_finite(const Mat3& m) { return is_finite(m[0]) && is_finite(m[1]) && is_finite(m[2]); }

inline double determinant(const Mat3& m) { return dot(m[0], cross(m[1], m[2])); }

/// Whether the rows are finite and clearly independent.
inline bool spans_space(const Mat3& m) {
  return is_finite(m) && std::abs(determinant(m)) > 1e-12 * norm(m[0]) * norm(m[1]) * norm(m[2]);
}

/// The rows b with b[i] . m[j] = delta_ij: the reciprocal vectors without their 2 pi.
inline Mat3 dual(const Mat3& m) {
  const double s = 1 / determinant(m);
  return {scaled(cross(m[1], m[2]), s), scaled(cross(m[2], m[0]), s), scaled(cross(m[0], m[1]), s)};
}

/// The sum of weights[c] times row c.
inline Vec3 combine(const Vec3& weights, const Mat3& m) {
  Vec3 sum{};
  for (int c = 0; c < 3; ++c)
    for (int v = 0; v < 3; ++v) sum[v] += weights[c] * m[c][v];
  return sum;
}

/// The dot product of each row with v.
inline Vec3 project(const Mat3& m, const Vec3& v) { return {dot(m[0], v), dot(m[1], v), dot(m[2], v)}; }

/// The cell with each open axis replaced by a unit vector at right angles to the others.
inline Mat3 periodic_frame(const Cell& cell) {
  std::vector<Vec3> orthonormal;
  const auto remainder = [&](Vec3 v) {
    for (const Vec3& u : orthonormal) v = combine({1, -dot(v, u), 0}, {v, u, u});
    return v;
  };
  const auto append = [&](const Vec3& v) { orthonormal.push_back(scaled(v, 1 / std::fmax(norm(v), DBL_MIN))); };
  Mat3 frame = cell.vectors;
  for (int c = 0; c < 3; ++c)
    if (cell.periodic[c]) append(remainder(frame[c]));
  for (int c = 0; c < 3; ++c) {
    if (cell.periodic[c]) continue;
    Vec3 best{};
    for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}})
      if (norm(remainder(axis)) > norm(best)) best = remainder(axis);
    append(best);
    frame[c] = orthonormal.back();
  }
  return frame;
}

}  // namespace detail
}  // namespace potentia
