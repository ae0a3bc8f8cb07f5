// The ways in which a free cell may deform, and the forces along them. The barostat and the minimiser share these.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/md.hpp>
#include <potentia/md/units.hpp>
#include <potentia/neighbors/strain.hpp>

namespace potentia::detail::md {

/// For comparing the settings of several processes.
inline std::string described(const std::optional<AxisPressures>& pressures) {
  std::string text;
  if (pressures)
    for (const std::optional<double>& pressure : *pressures)
      text += pressure ? concatenate(std::hexfloat, *pressure, ',') : "held,";
  return text;
}

/// Refuses pressures that suit no cell. `function` is named in messages.
inline void check_pressures(const char* function, CellFreedom freedom, double pressure,
                            const std::optional<AxisPressures>& axis_pressures) {
  const auto require = [&](bool holds, const char* cause) {
    if (!holds) fail("potentia::", function, ": ", cause);
  };
  require(!axis_pressures || pressure == 0, "give one pressure or one for each axis, but not both");
  require((pressure == 0 && !axis_pressures) || freedom != CellFreedom::fixed,
          "a pressure needs a cell that is free to change");
  std::optional<double> last;
  for (const std::optional<double>& along : axis_pressures.value_or(AxisPressures{pressure})) {
    if (!along) continue;
    require(std::isfinite(*along), "the pressure is not finite");
    require(freedom != CellFreedom::iso || last.value_or(*along) == *along,
            "iso changes the axes by one factor, so they cannot have different pressures");
    last = along;
  }
  require(last.has_value(), "the cell cannot change, since all of its axes are held");
}

/// A mode is a 3 x 3 matrix G that describes one way to strain the cell, such as a stretch along one axis. Straining by
/// an amount q moves each position x, written as a row, to x exp(q G).
///
/// The modes are orthonormal, and strain only the periodic directions. The directions that they are built from do not
/// turn under these strains, so one set of modes serves a whole run.
class CellModes {
 public:
  static constexpr int most = 6;
  using Amounts = Sums<double, most>;
  static constexpr const char* overgrown =
      "the cell has grown a hundredfold, so the atoms cannot hold it at this pressure";

  /// A fixed cell, which has no modes.
  CellModes() = default;

  /// `function` is named in messages, and the pressures are in bar.
  CellModes(const char* function, const Cell& cell, CellFreedom freedom, double pressure,
            const std::optional<AxisPressures>& axis_pressures) {
    check_pressures(function, freedom, pressure, axis_pressures);
    for (int c = 0; c < 3; ++c) periodic_[c] = cell.periodic[c];
    longest2_ = longest_square(Matrix(cell.vectors));
    if (freedom == CellFreedom::fixed) return;
    const auto require = [&](bool holds, const auto&... cause) {
      if (!holds) fail("potentia::", function, ": ", cause...);
    };
    require(cell.periodic != std::array<bool, 3>{}, "the cell cannot change, since none of its axes is periodic");
    AxisPressures along = axis_pressures.value_or(AxisPressures{pressure, pressure, pressure});
    int free_axes = 0;
    for (int c = 0; c < 3; ++c) {
      const bool is_pressed = along[c].value_or(0) != 0;
      require(!is_pressed || volume_of(cell) > 0, "a pressure other than zero needs a cell with a volume");
      require(!is_pressed || cell.periodic[c] || !axis_pressures, "axis ", "abc"[c],
              " is not periodic, so no pressure can act along it");
      if (!cell.periodic[c]) along[c].reset();
      free_axes += along[c] ? 1 : 0;
    }
    require(free_axes > 0, "the cell cannot change, since all of its periodic axes are held");

    const Mat3 axes = periodic_directions(cell);
    for (int p = 0; p < 3; ++p) {
      if (!along[p]) continue;
      const bool is_iso = freedom == CellFreedom::iso;
      const int stretch = is_iso && size_ > 0 ? 0 : size_++;
      const double weight = is_iso ? 1 / std::sqrt(free_axes) : 1, outside = *along[p] / bar_per_ev_density;
      add_product(modes_[stretch], axes[p], scaled(axes[p], weight));
      loads_[stretch] += weight * outside;
      largest_pressure_ = greater(largest_pressure_, outside);
      for (int q = 0; q < p && freedom == CellFreedom::full; ++q)
        if (cell.periodic[q]) add_product(modes_[size_++], axes[p], axes[q]);
    }
  }

  KOKKOS_FUNCTION int size() const { return size_; }
  /// In eV per cubic angstrom, and zero under tension.
  double largest_pressure() const { return largest_pressure_; }

  /// The work against the outer pressures for each amount of mode k, in eV.
  KOKKOS_FUNCTION double load(const Matrix& vectors, int k) const {
    return loads_[k] == 0 ? 0 : loads_[k] * fabs(vectors.determinant());
  }

  /// The force along each mode, in eV, from the virial w and the outer pressures.
  KOKKOS_FUNCTION Amounts forces(const Matrix& vectors, const double* w) const {
    const double virial[3][3] = {{w[0], w[3], w[4]}, {w[3], w[1], w[5]}, {w[4], w[5], w[2]}};
    Amounts result;
    for (int k = 0; k < size_; ++k) {
      for (int i = 0; i < 3; ++i) result[k] += modes_[k].dot(i, virial[i]);
      result[k] -= load(vectors, k);
    }
    return result;
  }

  /// The strain by these amounts, which must be a few percent at most.
  KOKKOS_FUNCTION neighbors::Strain strain(const Amounts& amounts) const {
    Matrix generator;
    for (int k = 0; k < size_; ++k)
      for (int i = 0; i < 9; ++i) generator.row[i / 3][i % 3] += amounts[k] * modes_[k].row[i / 3][i % 3];
    neighbors::Strain result;
    for (int i = 0; i < 3; ++i) {
      double term[3] = {generator.row[i][0], generator.row[i][1], generator.row[i][2]};
      POTENTIA_UNROLL_ALL
      for (int order = 2; order <= 11; ++order) {  // the exponential's series
        const double last[3] = {term[0], term[1], term[2]};
        for (int v = 0; v < 3; ++v) {
          result.gradient.row[i][v] += last[v];
          term[v] = generator.combine(last, v) * (1.0 / order);
        }
      }
    }
    return result;
  }

  /// The periodic vectors follow the strain.
  KOKKOS_FUNCTION Matrix strained(const Matrix& vectors, const neighbors::Strain& strain) const {
    Matrix result = vectors;
    for (int c = 0; c < 3; ++c)
      for (int v = 0; v < 3 && periodic_[c]; ++v) result.row[c][v] = strain.moved(vectors.row[c], v);
    return result;
  }
  KOKKOS_FUNCTION bool is_overgrown(const Matrix& vectors) const { return longest_square(vectors) > 1e4 * longest2_; }

  /// The cell's vectors after a strain by these amounts. Throws if the cell is then overgrown.
  Mat3 strained(const Cell& cell, const Amounts& amounts) const {
    const Matrix vectors = strained(Matrix(cell.vectors), strain(amounts));
    if (is_overgrown(vectors)) fail(overgrown);
    return vectors.rows();
  }

 private:
  /// Orthonormal directions that span the periodic vectors, made from them in their order by Gram-Schmidt. Those of
  /// open axes are zero.
  static Mat3 periodic_directions(const Cell& cell) {
    Mat3 directions{};
    for (int c = 0; c < 3; ++c) {
      if (!cell.periodic[c]) continue;
      Vec3 rest = cell.vectors[c];
      for (const Vec3& earlier : directions) rest = combine({1, -dot(rest, earlier), 0}, {rest, earlier, {}});
      directions[c] = scaled(rest, 1 / norm(rest));
    }
    return directions;
  }

  static void add_product(Matrix& mode, const Vec3& from, const Vec3& to) {
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j < 3; ++j) mode.row[i][j] += from[i] * to[j];
  }

  KOKKOS_FUNCTION double longest_square(const Matrix& vectors) const {
    double longest = 0;
    for (int c = 0; c < 3; ++c)
      if (periodic_[c]) longest = greater(longest, vectors.dot(c, vectors.row[c]));
    return longest;
  }

  Matrix modes_[most];
  Amounts loads_;  // the outer pressures' part in each mode, in eV per cubic angstrom
  double largest_pressure_ = 0;
  double longest2_ = 0;  // the square of the first cell's longest periodic vector
  int size_ = 0;
  bool periodic_[3] = {};
};

}  // namespace potentia::detail::md
