// One target's pairs in double: each source is either listed as a neighbour or summed.
#pragma once

#include <potentia/gravity/pair_law.hpp>
#include <potentia/gravity/regular/spheres.hpp>

namespace potentia::detail::gravity {

/// Lengths and masses are in the frame's units, which keeps the sums in range. Speeds are the caller's.
/// A device gives each lane of a warp one source at a time, and the host each lane of a vector.
template <class Exec>
class NearPairs {
  using Real = std::conditional_t<vector_form<Exec>, Simd<double>, double>;

 public:
  int neighbors = 0;   // of the whole warp
  int coincident = 0;  // of this lane

  /// The list has `room` places, which are `stride` apart.
  KOKKOS_FORCEINLINE_FUNCTION NearPairs(const Sphere& s, bool by_mass, const Frame& f, int* list, Index stride,
                                        Index room)
      : x_{s.x[0], s.x[1], s.x[2]},
        v_{s.v[0], s.v[1], s.v[2]},
        per_length_(f.length.inverse),
        per_mass_(f.mass.inverse),
        radius2_(scaled_radius2(s, by_mass, f)),
        step_(s.step * f.length.inverse),
        by_mass_(by_mass),
        list_(list),
        stride_(stride),
        room_(room) {
    for (auto& sum : sum_) sum[0] = 0;
  }

  /// Takes the sources index_of(0) to index_of(count - 1), which must ascend.
  template <class IndexOf>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Warp<Exec>& warp, const SourceRows& sources, int count,
                                       const IndexOf& index_of) {
    if constexpr (vector_form<Exec>)
      add_by_vector(sources, count, index_of);
    else
      add_by_warp(warp, sources, count, index_of);
  }

  /// This lane's part of the potential, the acceleration and the jerk.
  KOKKOS_FORCEINLINE_FUNCTION double sum(int component) const {
    if constexpr (vector_form<Exec>)
      return sum_of_lanes(sum_[component][0]);
    else
      return sum_[component][0];
  }

 private:
  struct Pair {
    Real d[3], u[3], mass, r2, nearest2, radius2;
  };

  template <class IndexOf>
  KOKKOS_FORCEINLINE_FUNCTION void add_by_warp(const Warp<Exec>& warp, const SourceRows& sources, int count,
                                               const IndexOf& index_of) {
    for (int first = 0; first < count; first += warp.size) {
      const int j = index_of(lesser(first + warp.lane(), count - 1));
      const bool is_given = first + warp.lane() < count;
      const Pair pair = pair_with(sources[j]);
      const bool is_neighbor = is_given && pair.nearest2 < pair.radius2;
      const int place = warp.place(is_neighbor, neighbors);
      if (is_neighbor && place < room_) list_[place * stride_] = j;
      if (!is_given || is_neighbor || pair.mass == 0) continue;
      if (pair.r2 < smallest_s2)
        ++coincident;
      else
        add_force(pair, pair.mass, inverse_sqrt(pair.r2));
    }
  }

  template <class IndexOf>
  KOKKOS_FORCEINLINE_FUNCTION void add_by_vector([[maybe_unused]] const SourceRows& sources, [[maybe_unused]] int count,
                                                 [[maybe_unused]] const IndexOf& index_of) {
#if !POTENTIA_DEVICE_CODE
    constexpr int lanes = simd_width<double>;
    for (int first = 0; first < count; first += lanes) {
      const auto source_of = [&](int lane) { return index_of(lesser(first + lane, count - 1)); };
      const Pair pair = pair_with(RowVector(sources, source_of));
      const std::uint32_t inside = bits_below<double>(pair.nearest2, pair.radius2) & first_lanes<lanes>(count - first);
      for (std::uint32_t left = inside; left != 0; left &= left - 1, ++neighbors)
        if (neighbors < room_) list_[neighbors * stride_] = index_of(first + lowest_bit(left));
      if (inside == first_lanes<lanes>(count - first)) continue;

      const Real zero = 0, tiny = smallest_s2;
      const Real given = where_below(convert<double>(lane_numbers<double>()), Real(count - first), pair.mass, zero);
      const Real mass = where_below(pair.nearest2, pair.radius2, zero, given);
      coincident += count_bits(bits_below<double>(pair.r2, tiny) & bits_below<double>(zero, mass));
      // The vector form of the root would hold only within the range of floats.
      Real inverse = where_below(pair.r2, tiny, Real(1), pair.r2);
      POTENTIA_SIMD
      for (int lane = 0; lane < lanes; ++lane) inverse.lanes[lane] = inverse_sqrt(inverse[lane]);
      add_force(pair, where_below(pair.r2, tiny, zero, mass), inverse);
    }
#endif
  }

  template <class Row>
  KOKKOS_FORCEINLINE_FUNCTION Pair pair_with(const Row& source) const {
    Pair pair;
    Real later2 = pair.r2 = 0;
    for (int c = 0; c < 3; ++c) {
      pair.d[c] = (source.x[c] - x_[c]) * per_length_;
      pair.u[c] = source.v[c] - v_[c];
      const Real later = pair.d[c] + step_ * pair.u[c];
      pair.r2 += pair.d[c] * pair.d[c];
      later2 += later * later;
    }
    pair.mass = source.mass * per_mass_;
    pair.nearest2 = lesser(pair.r2, later2);
    pair.radius2 = by_mass_ ? pair.mass * radius2_ : Real(radius2_);
    return pair;
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_force(const Pair& pair, Real mass, Real inverse) {
    add_terms(sum_, 0, point_mass_terms(mass, inverse), pair.d[0], pair.d[1], pair.d[2], pair.u[0], pair.u[1],
              pair.u[2], pair.d[0] * pair.u[0] + pair.d[1] * pair.u[1] + pair.d[2] * pair.u[2]);
  }

  double x_[3], v_[3], per_length_, per_mass_, radius2_, step_;
  bool by_mass_;
  int* list_;
  Index stride_, room_;
  Real sum_[with_jerk][1];
};

}  // namespace potentia::detail::gravity
