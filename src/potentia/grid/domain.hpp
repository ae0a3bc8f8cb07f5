// This process's part of the grid: its ghosts, and its sums with the other parts.
#pragma once

#include <potentia/grid.hpp>
#include <potentia/grid/layout.hpp>

namespace potentia::detail::grid {

/// Copies a box of points, times a Bloch phase. An index stands for a plane in the vector form, and a point otherwise.
template <class Exec, class From, class To>
struct CopyBox {
  Bands<const From> from;
  Bands<To> to;
  int n[3];
  Block block;
  double turns;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index per_plane = vector_form<Exec> ? 1 : Index{n[1]} * n[2], plane = item / per_plane;
    const auto slot = static_cast<int>(plane / n[0]), x = static_cast<int>(plane % n[0]);
    if (block.skips(slot)) return;
    const Factor<Point<To>> phase(block.bloch_phase(slot, turns));
    const Band<const From> source = from[slot];
    const Band<To> target = to[slot];
    const auto copy = [&, from = from, to = to, has_phase = turns != 0](int y, int z) POTENTIA_INLINE_LAMBDA {
      const Point<To> value = convert<To>(source.load(from.place(x, y, z)));
      target.store(to.place(x, y, z), has_phase ? phase * value : value);
    };
    if constexpr (vector_form<Exec>) {
      for (int y = 0, ny = n[1], nz = n[2]; y < ny; ++y)
        for (int z = 0; z < nz; ++z) copy(y, z);
    } else {
      const auto point = static_cast<int>(item - plane * per_plane);
      copy(point / n[2], point % n[2]);
    }
  }
};

template <class Exec, class From, class To>
void copy_box(const Exec& exec, const Bands<const From>& from, const Bands<To>& to, const std::array<int, 3>& n,
              const Block& block, double turns = 0) {
  const Index items = Index{block.slots()} * n[0] * (vector_form<Exec> ? 1 : Index{n[1]} * n[2]);
  for_each("potentia::grid::copy", exec, items, CopyBox<Exec, From, To>{from, to, {n[0], n[1], n[2]}, block, turns});
}

/// Kernels count the places in a plane, and a domain's points, in an int.
inline constexpr Index max_axis_points = 1 << 14, max_domain_points = 1 << 30;

template <class Exec>
class Domain {
 public:
  /// Checks the shapes. All domains fail together.
  Domain(const RealSpaceGrid& grid, GridDomain part)
      : whole_(grid.shape), periodic_(grid.periodic), part_(std::move(part)), radius_(grid.radius) {
    if (part_.shape != whole_ && (!part_.exchange || !part_.sum))
      fail("potentia::GridHamiltonian: a domain that is not the whole grid needs exchange and sum");
    const std::string fault = fault_of_shape();
    const auto points_in = [](const std::array<Index, 3>& n) { return double(n[0]) * double(n[1]) * double(n[2]); };
    double totals[] = {1, fault.empty() ? 0.0 : 1.0, points_in(part_.shape)};
    if (is_divided()) part_.sum(totals, 3);
    if (totals[1] > 0) fail("potentia::GridHamiltonian: ", fault.empty() ? "another domain was refused" : fault);
    if (totals[2] != points_in(whole_))
      fail("potentia::GridHamiltonian: the domains have ", totals[2], " points, but the grid has ", points_in(whole_));
    mean_points_ = totals[2] / totals[0];
  }

  std::array<int, 3> shape() const { return {int(part_.shape[0]), int(part_.shape[1]), int(part_.shape[2])}; }
  const std::array<Index, 3>& begin() const { return part_.begin; }
  const std::array<Index, 3>& whole_shape() const { return whole_; }
  const std::array<bool, 3>& periodic() const { return periodic_; }
  bool is_divided() const { return part_.shape != whole_; }
  std::array<bool, 3> has_ghosts() const { return {has_ghosts(0), has_ghosts(1), has_ghosts(2)}; }
  /// The same on all domains.
  double mean_points() const { return mean_points_; }

  /// Sums values in Exec's memory over the domains.
  void sum(const Exec& exec, double* values, Index count) {
    if (!is_divided() || count == 0) return;
    double* const on_the_host = host_.resize(exec, count).data();
    copy_bytes<Kokkos::HostSpace, typename Exec::memory_space>(exec, on_the_host, values, count * sizeof(double));
    wait_for(exec);
    part_.sum(on_the_host, count);
    copy_bytes<typename Exec::memory_space, Kokkos::HostSpace>(exec, values, on_the_host, count * sizeof(double));
    wait_for(exec);
  }

  /// Fills a workspace's ghosts. Each axis passes on the ghosts of those before it, and so the corners fill too.
  template <class Real>
  void fill_ghosts(const Exec& exec, const Bands<Real>& bands, const Block& block, const Vec3& k) {
    std::array<int, 3> corner{}, box = shape();
    for (int c = 2; c >= 0; --c) {
      if (!has_ghosts(c)) continue;
      const Layers<Real> layers{bands.moved(corner), box, c};
      if (is_divided(c))
        exchange(exec, layers, block, k[c]);
      else
        wrap(exec, layers, block, k[c]);
      corner[c] = -radius_;
      box[c] += 2 * radius_;
    }
  }

 private:
  /// The layers of a box along one axis.
  template <class Real>
  struct Layers {
    Bands<Real> bands;
    std::array<int, 3> box;
    int axis;

    Bands<Real> from(int layer) const {
      std::array<int, 3> corner{};
      corner[axis] = layer;
      return bands.moved(corner);
    }
    std::array<int, 3> box_of(int layers) const {
      std::array<int, 3> result = box;
      result[axis] = layers;
      return result;
    }
  };

  bool is_divided(int c) const { return part_.shape[c] != whole_[c]; }
  bool has_ghosts(int c) const { return periodic_[c] || is_divided(c); }

  std::string fault_of_shape() const {
    for (int c = 0; c < 3; ++c) {
      const Index n = part_.shape[c], first = part_.begin[c];
      if (n < 1 || n > max_axis_points)
        return concatenate("axis ", c, " has ", n, " points, expected 1 to ", max_axis_points);
      if (first < 0 || first > INT32_MAX || first + n > whole_[c])
        return concatenate("the domain has ", n, " points from ", first, " on axis ", c, ", but the grid has ",
                           whole_[c]);
      if (is_divided(c) && n < radius_)
        return concatenate("the domain has ", n, " points on axis ", c, ", fewer than the stencil's radius ", radius_);
    }
    const Index points = part_.shape[0] * part_.shape[1] * part_.shape[2];
    return points > max_domain_points ? concatenate("there are ", points, " points; the limit is ", max_domain_points)
                                      : "";
  }

  /// An axis that is shorter than the radius goes round several times.
  template <class Real>
  void wrap(const Exec& exec, const Layers<Real>& layers, const Block& block, double k) {
    const int n = layers.box[layers.axis];
    for (int done = 0; done < radius_; done += n) {
      const int count = lesser(n, radius_ - done), lower = -done - count;
      copy_box(exec, layers.from(lower + n).as_const(), layers.from(lower), layers.box_of(count), block, -k);
      copy_box(exec, layers.from(done).as_const(), layers.from(done + n), layers.box_of(count), block, k);
    }
  }

  template <class Real>
  void exchange(const Exec& exec, const Layers<Real>& layers, const Block& block, double k) {
    const int c = layers.axis, n = layers.box[c];
    const std::array<int, 3> box = layers.box_of(radius_);
    const Index row = 2 * Index{box[2]}, plane = row * box[1], count = plane * box[0] * block.slots();
    double* const room = host_.resize(exec, 4 * count).data();
    const auto face = [&](int i) { return Bands<double>{room + i * count, plane * box[0], {plane, row, 2}}; };
    const bool is_first = part_.begin[c] == 0, is_last = part_.begin[c] + n == whole_[c];

    GridFaces faces{c, count};
    if (periodic_[c] || !is_first) {
      copy_box(exec, layers.from(0).as_const(), face(0), box, block);
      faces.to_lower = face(0).data;
      faces.from_lower = face(1).data;
    }
    if (periodic_[c] || !is_last) {
      copy_box(exec, layers.from(n - radius_).as_const(), face(2), box, block);
      faces.to_upper = face(2).data;
      faces.from_upper = face(3).data;
    }
    wait_for(exec);
    part_.exchange(faces);
    if (faces.from_lower != nullptr)
      copy_box(exec, face(1).as_const(), layers.from(-radius_), box, block, is_first ? -k : 0);
    if (faces.from_upper != nullptr) copy_box(exec, face(3).as_const(), layers.from(n), box, block, is_last ? k : 0);
    wait_for(exec);  // the next exchange or sum may replace the room
  }

  std::array<Index, 3> whole_;
  std::array<bool, 3> periodic_;
  GridDomain part_;
  int radius_;
  double mean_points_ = 0;
  // A device's kernels reach it directly.
  Buffer<Exec, double, HostVisibleSpace<Exec>> host_{"potentia::grid::faces"};
};

}  // namespace potentia::detail::grid
