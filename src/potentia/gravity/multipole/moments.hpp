// The upward pass gives each node its mass, centre of mass and multipole moments. A leaf gets them from its particles
// (P2M), and a branch from its children (M2M).
#pragma once

#include <potentia/gravity/multipole/expansion.hpp>
#include <potentia/gravity/multipole/tree.hpp>

namespace potentia::detail::gravity {

/// A node as a source: all that is needed to apply the acceptance criterion.
struct alignas(16) Multipole {
  static constexpr int order = Expansion<3>::order;

  double centre[3], radius;
  double mass;
  double soft;            // the mean, or the spline's largest
  float residual[3];      // what rounding took from the centre of mass, which matters far from the origin
  unsigned massive;       // how many of its particles have mass
  float norm[order - 1];  // of the moments from degree 2 on, in units of the mass and the radius

  /// From the centre of mass to x.
  KOKKOS_FUNCTION double offset(double x, int c) const { return (x - centre[c]) - residual[c]; }
};

/// The moments in units of each node's mass and radius, in packets of four. The packets of eight neighbouring nodes
/// lie side by side, since a warp often reads them together.
struct MomentPackets {
  Packet<float, 4>* data;
  int packets;  // of a node

  static Index size_for(Index nodes, int packets) { return ceil_div(nodes, 8) * 8 * packets; }
  KOKKOS_FORCEINLINE_FUNCTION Packet<float, 4>& at(int node, int packet) const {
    return data[Index{node >> 3} * 8 * packets + (node & 7) + Index{8} * packet];
  }
};

/// Those packets, for a series that is known when the code is compiled.
template <class Series>
struct MomentTable {
  static constexpr int stored = Series::moments - Series::first_moment, packets = (stored + 3) / 4;
  Packet<float, 4>* data;

  KOKKOS_FUNCTION Packet<float, 4>& at(int node, int packet) const {
    return MomentPackets{data, packets}.at(node, packet);
  }

  KOKKOS_FORCEINLINE_FUNCTION void load(int node, float (&moment)[Series::moments]) const {
    moment[0] = 1, moment[1] = moment[2] = moment[3] = 0;
    unroll<packets>([&](auto p) POTENTIA_INLINE_LAMBDA {
      const Packet<float, 4> four = at(node, p.value);
      for (int k = 0; k < lesser(4, stored - 4 * p.value); ++k)
        moment[Series::first_moment + 4 * p.value + k] = four[k];
    });
  }

  /// For the host: one node in each lane.
  KOKKOS_FORCEINLINE_FUNCTION void load([[maybe_unused]] const int* nodes,
                                        Simd<float> (&moment)[Series::moments]) const {
    moment[0] = 1, moment[1] = moment[2] = moment[3] = 0;
#if !POTENTIA_DEVICE_CODE
    const float* first[simd_width<float>];
    for (int i = 0; i < simd_width<float>; ++i) first[i] = at(nodes[i], 0).value;
    for (int p = 0; p < packets; ++p) {
      Simd<float> four[4];
      gather_columns<float>([&](int i) { return first[i] + Index{32} * p; }, four);
      for (int k = 0; k < 4; ++k)
        if (4 * p + k < stored) moment[Series::first_moment + 4 * p + k] = four[k];
    }
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(int node, const float (&moment)[Series::moments]) const {
    unroll<packets>([&](auto p) POTENTIA_INLINE_LAMBDA {
      Packet<float, 4> four{};
      for (int k = 0; k < lesser(4, stored - 4 * p.value); ++k)
        four[k] = moment[Series::first_moment + 4 * p.value + k];
      at(node, p.value) = four;
    });
  }
};

template <class Series>
struct UpwardPass {
  TreeView tree;
  Span<Multipole> multipoles;
  MomentTable<Series> table;

  /// Sums masses and their offsets from the middle of a cell.
  struct Balance {
    double mass = 0, moment[4] = {};
    unsigned massive = 0;

    KOKKOS_FUNCTION void add(double part, const double (&d)[4], unsigned with_mass) {
      mass += part, massive += with_mass;
      for (int c = 0; c < 4; ++c) moment[c] += part * d[c];
    }

    KOKKOS_FUNCTION Multipole centred(const Cell& cell, bool spline) const {
      Multipole result{};
      result.mass = mass, result.massive = massive;
      const double total = mass > 0 ? mass : 1;
      for (int c = 0; c < 3; ++c) {
        const double offset = moment[c] / total;
        result.centre[c] = cell.centre(c) + offset;
        result.residual[c] = static_cast<float>((cell.centre(c) - result.centre[c]) + offset);
      }
      result.soft = spline ? cell.high[3] : cell.centre(3) + moment[3] / total;
      return result;
    }
  };

  KOKKOS_FUNCTION void offset_of(int slot, const Multipole& from, double (&d)[4]) const {
    for (int c = 0; c < 3; ++c) d[c] = from.offset(tree.points.x[c][slot], c);
    d[3] = tree.points.soft(slot) - from.soft;
  }
  KOKKOS_FUNCTION static void offset_of(const Multipole& child, const Multipole& from, double (&d)[4]) {
    for (int c = 0; c < 3; ++c) d[c] = from.offset(child.centre[c], c) + child.residual[c];
    d[3] = child.soft - from.soft;
  }

  /// An offset as the moments take it.
  KOKKOS_FUNCTION static void normalise(const double (&d)[4], double per_radius, float (&to)[4]) {
    for (int c = 0; c < 3; ++c) to[c] = static_cast<float>(-d[c] * per_radius);
    to[3] = Series::axes == 4 ? static_cast<float>(d[3] / 2 * per_radius * per_radius) : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(int index, Multipole& own, const float (&moment)[Series::moments]) const {
    constexpr int last = Series::order - 2;
    unroll<last>([&](auto i) POTENTIA_INLINE_LAMBDA {
      own.norm[i.value] = Series::template norm<2 + POTENTIA_CONSTANT(i)>(moment);
    });
    // The first moments that are left out are guessed from those below. Symmetry may make odd ones vanish.
    own.norm[last] =
        0.7F * (last % 2 == 1 ? own.norm[last - 1] : greater(own.norm[last - 1], 0.7F * own.norm[last - 2]));
    multipoles(index) = own;
    table.store(index, moment);
  }

  KOKKOS_FUNCTION void leaf(int index, const Node& node) const {
    const Points& points = tree.points;
    const Cell cell = tree.cells(index);
    const int end = node.begin + node.count;
    Balance balance;
    double d[4];
    for (int slot = node.begin; slot < end; ++slot) {
      for (int c = 0; c < 3; ++c) d[c] = points.x[c][slot] - cell.centre(c);
      d[3] = points.soft(slot) - cell.centre(3);
      balance.add(points.mass(slot), d, points.mass(slot) > 0 ? 1 : 0);
    }
    Multipole own = balance.centred(cell, tree.spline);
    double radius2 = 0;
    for (int slot = node.begin; slot < end; ++slot) {
      offset_of(slot, own, d);
      if (points.mass(slot) > 0) radius2 = greater(radius2, tree.span2(d));
    }
    own.radius = greater(sqrt(radius2), smallest_radius);
    const double per_radius = 1 / own.radius;
    float moment[Series::moments] = {}, y[4];
    for (int slot = node.begin; slot < end; ++slot) {
      if (!(points.mass(slot) > 0)) continue;
      offset_of(slot, own, d);
      normalise(d, per_radius, y);
      Series::p2m(moment, static_cast<float>(points.mass(slot) / own.mass), y);
    }
    finish(index, own, moment);
  }

  KOKKOS_FUNCTION void branch(int index, const Node& node) const {
    const Cell cell = tree.cells(index);
    const int end = node.first_child + node.children;
    Balance balance;
    double d[4], by_children = 0;
    for (int k = node.first_child; k < end; ++k) {
      const Multipole& child = multipoles(k);
      for (int c = 0; c < 3; ++c) d[c] = -child.offset(cell.centre(c), c);
      d[3] = child.soft - cell.centre(3);
      balance.add(child.mass, d, child.massive);
    }
    Multipole own = balance.centred(cell, tree.spline);
    for (int k = node.first_child; k < end; ++k) {
      offset_of(multipoles(k), own, d);
      if (multipoles(k).mass > 0) by_children = greater(by_children, sqrt(tree.span2(d)) + multipoles(k).radius);
    }
    for (int c = 0; c < 3; ++c) d[c] = greater(own.offset(cell.high[c], c), -own.offset(cell.low[c], c));
    d[3] = greater(cell.high[3] - own.soft, own.soft - cell.low[3]);
    own.radius = greater(lesser(by_children, sqrt(tree.span2(d))), smallest_radius);
    const double per_radius = 1 / own.radius;
    float moment[Series::moments] = {}, part[Series::moments], y[4];
    for (int k = node.first_child; k < end; ++k) {
      const Multipole& child = multipoles(k);
      if (!(child.mass > 0)) continue;
      table.load(k, part);
      Series::rescale(part, static_cast<float>(child.radius * per_radius));
      offset_of(child, own, d);
      normalise(d, per_radius, y);
      Series::m2m(part, y);
      const auto share = static_cast<float>(child.mass / own.mass);
      POTENTIA_UNROLL_ALL
      for (int term = 0; term < Series::moments; ++term) moment[term] += share * part[term];
    }
    finish(index, own, moment);
  }
};

}  // namespace potentia::detail::gravity
