// The ways in which a free cell may deform, and the forces along them. The barostat and the minimiser share these.
#pragma once

#include <potentia/md.hpp>
#include <potentia/md/units.hpp>

namespace potentia::detail::md {

/// A mode is a 3 x 3 matrix G that describes one way to strain the cell, such as a stretch along one axis. Straining by
/// an amount q moves each position x, written as a row, to x exp(q G).
///
/// The modes are orthonormal, and strain only the periodic directions. The directions that they are built from do not
/// turn under these strains, so one set of modes serves a whole run.
class CellModes {
 public:
  static constexpr int most = 6;
  using Amounts = std::array<double, most>;

  /// A fixed cell, which has no modes.
  CellModes() = default;

  /// `function` is named in messages, and the pressure is in bar.
  CellModes(const char* function, const Cell& cell, CellFreedom freedom, double pressure)
      : pressure_(pressure / bar_per_ev_density), longest_(longest_vector(cell)) {
    const auto require = [&](bool holds, const char* cause) {
      if (!holds) fail("potentia::", function, ": ", cause);
    };
    require(std::isfinite(pressure), "the pressure is not finite");
    require(pressure == 0 || freedom != CellFreedom::fixed, "a pressure needs a cell that is free to change");
    if (freedom == CellFreedom::fixed) return;
    const std::vector<Vec3> axes = periodic_directions(cell);
    require(!axes.empty(), "the cell cannot change, since none of its axes is periodic");
    require(pressure == 0 || volume_of(cell) > 0, "a pressure other than zero needs a cell with a volume");
    if (freedom == CellFreedom::iso) modes_.emplace_back();
    for (std::size_t p = 0; p < axes.size(); ++p) {
      if (freedom == CellFreedom::iso)
        add_product(modes_[0], axes[p], scaled(axes[p], 1 / std::sqrt(axes.size())));
      else
        add_product(modes_.emplace_back(), axes[p], axes[p]);
      for (std::size_t q = 0; q < p && freedom == CellFreedom::full; ++q)
        add_product(modes_.emplace_back(), axes[p], axes[q]);
    }
  }

  int size() const { return static_cast<int>(modes_.size()); }

  /// The force along each mode, in eV: minus the derivative of the enthalpy by the mode's amount.
  Amounts forces(const Cell& cell, const Virial& w) const {
    const double work = pressure_ == 0 ? 0 : pressure_ * volume_of(cell);
    const Mat3 excess{{{w[0] - work, w[3], w[4]}, {w[3], w[1] - work, w[5]}, {w[4], w[5], w[2] - work}}};
    Amounts result{};
    for (int k = 0; k < size(); ++k)
      for (int i = 0; i < 3; ++i) result[k] += dot(modes_[k][i], excess[i]);
    return result;
  }

  /// The cell's vectors after a strain by these amounts, which must be a few percent at most. Throws if the cell has
  /// grown a hundredfold since the start.
  Mat3 strained(Cell cell, const Amounts& amounts) const {
    Mat3 generator{};
    for (int k = 0; k < size(); ++k)
      for (int i = 0; i < 3; ++i) generator[i] = combine({1, amounts[k], 0}, {generator[i], modes_[k][i], {}});
    for (int c = 0; c < 3; ++c) {
      Vec3 term = cell.vectors[c];
      for (int order = 1; order <= 10 && cell.periodic[c]; ++order) {  // the exponential's series
        term = scaled(combine(term, generator), 1.0 / order);
        for (int v = 0; v < 3; ++v) cell.vectors[c][v] += term[v];
      }
    }
    if (longest_vector(cell) > 100 * longest_)
      fail("the cell has grown a hundredfold, so the atoms cannot hold it at this pressure");
    return cell.vectors;
  }

 private:
  /// Orthonormal directions that span the periodic vectors, made from them in their order by Gram-Schmidt.
  static std::vector<Vec3> periodic_directions(const Cell& cell) {
    std::vector<Vec3> directions;
    for (int c = 0; c < 3; ++c) {
      if (!cell.periodic[c]) continue;
      Vec3 rest = cell.vectors[c];
      for (const Vec3& earlier : directions) rest = combine({1, -dot(rest, earlier), 0}, {rest, earlier, {}});
      directions.push_back(scaled(rest, 1 / norm(rest)));
    }
    return directions;
  }

  static void add_product(Mat3& mode, const Vec3& from, const Vec3& to) {
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j < 3; ++j) mode[i][j] += from[i] * to[j];
  }

  static double longest_vector(const Cell& cell) {
    double longest = 0;
    for (int c = 0; c < 3; ++c)
      if (cell.periodic[c]) longest = std::fmax(longest, norm(cell.vectors[c]));
    return longest;
  }

  double pressure_ = 0;  // in eV per cubic angstrom
  double longest_ = 0;   // of the first cell's periodic vectors
  std::vector<Mat3> modes_;
};

}  // namespace potentia::detail::md
