// Bins in fractional coordinates, and the table of buckets that holds their atoms.
#pragma once

#include <potentia/core/bounding_box.hpp>
#include <potentia/core/launch.hpp>
#include <potentia/neighbors/rows.hpp>

#include <cfloat>

namespace potentia::detail::neighbors {

/// The range of the atoms' fractional coordinates.
struct Bounds : BoundingBox {
  static constexpr double limit = 1e9;
  FirstRow outside;

  KOKKOS_FUNCTION void include(const double* fractional, Index atom) {
    if (fabs(fractional[0]) < limit && fabs(fractional[1]) < limit && fabs(fractional[2]) < limit)
      BoundingBox::include(fractional);
    else
      outside.note(atom);
  }
  KOKKOS_FUNCTION void merge(const Bounds& other) {
    BoundingBox::merge(other);
    outside.merge(other.outside);
  }
  void refuse_outside() const {
    if (outside.found())
      throw AtomError("potentia::NeighborList: the position of atom ", outside.row,
                      concatenate(" is not finite, or over ", limit, " cells or length units out"));
  }
};

struct BinAxis {
  bool periodic;
  int bins;
  int images;    // to each side
  double low;    // the fractional coordinate of the first bin
  double scale;  // bins per unit of fractional coordinate
  double reach;  // the search range, in bins

  KOKKOS_FUNCTION double place(double fractional) const {
    return lesser(greater((fractional - low) * scale, 0.0), static_cast<double>(bins));
  }
  KOKKOS_FUNCTION int bin(double fractional) const { return lesser(static_cast<int>(place(fractional)), bins - 1); }

  /// The bins to search, numbered on through the periodic images.
  KOKKOS_FUNCTION void search(double fractional, int& first, int& last) const {
    const double u = place(fractional);
    first = greater(static_cast<int>(floor(u - reach)), lowest());
    last = lesser(static_cast<int>(floor(u + reach)), highest());
  }
  KOKKOS_FUNCTION int lowest() const { return -images * bins; }
  KOKKOS_FUNCTION int highest() const { return (images + 1) * bins - 1; }
  KOKKOS_FUNCTION int image(int bin) const {
    return bin >= 0 && bin < bins ? 0 : (bin + images * bins) / bins - images;
  }
  KOKKOS_FUNCTION int image_count() const { return 2 * images + 1; }
  /// Numbers the images from 0, for the cell itself.
  KOKKOS_FUNCTION int image_code(int image) const { return image < 0 ? image + image_count() : image; }
};

/// A row of bins along the first axis.
struct BinRow {
  int y, z;
};

/// Bin (x, y, z) has the bucket (x + y y_step + z z_step) mod buckets. With few enough bins, each has its own.
/// Otherwise the steps scatter the rows of bins evenly over a table in proportion to the atoms. Bins that share a
/// bucket then only add candidates that fail the distance test, and the bins of one search never share.
struct BinGrid {
  Matrix to_fractional;
  BinAxis axis[3];
  Index buckets, y_step, z_step;

  KOKKOS_FUNCTION Index bucket(Index x, Index y, Index z) const {
    const Index unfolded = x + y * y_step + z * z_step;
    return unfolded < buckets ? unfolded : unfolded % buckets;
  }
};

inline Index largest_table(Index atoms) { return 1024 + 2 * atoms; }

/// A bin is as wide as the list's range along two axes, and a quarter of it along the first. So an atom's neighbours
/// lie in nine rows of bins, and each row is one run of slots.
inline BinGrid make_bins(const Mat3& frame, const std::array<bool, 3>& periodic, const std::array<int, 3>& images,
                         const Bounds& bounds, double range, Index atoms) {
  const Mat3 inverse = dual(frame);
  BinGrid grid{Matrix(inverse), {}, 0, 0, 0};
  double total = 1;
  for (int c = 0; c < 3; ++c) {
    const double reach = range * norm(inverse[c]);
    const double extent = periodic[c] ? 1 : greater(bounds.high[c] - bounds.low[c], reach);
    const double bins = lesser(greater(std::floor((c == 0 ? 4 : 1) * extent / reach), 1.0), 0x1p29);
    grid.axis[c] = {periodic[c],   static_cast<int>(bins), images[c], periodic[c] ? 0 : bounds.low[c],
                    bins / extent, reach * bins / extent};
    total *= bins;
  }
  const auto table = static_cast<double>(largest_table(atoms));
  if (total <= table) {
    grid.buckets = static_cast<Index>(total);
    grid.y_step = grid.axis[0].bins;
    grid.z_step = grid.y_step * grid.axis[1].bins;
  } else {
    // The inverse powers of the plastic number: small multiples of these stay well apart, modulo one.
    grid.buckets = static_cast<Index>(table);
    grid.y_step = static_cast<Index>(0.7548776662466927 * table);
    grid.z_step = static_cast<Index>(0.5698402909980532 * table);
  }
  return grid;
}

}  // namespace potentia::detail::neighbors
