// The sources as floats in the frame's units, laid out so that each lane of a vector or warp reads one source.
#pragma once

#include <potentia/core/simd.hpp>
#include <potentia/gravity/regular/frame.hpp>

namespace potentia::detail::gravity {

/// Floats take the particles within these limits, in the frame's units. No sum can then leave their range, and the
/// rounding of a velocity is small beside the velocity dispersion. The others are outliers: their pairs go in double.
struct FloatLimits {
  static constexpr double distance = 0x1p20, source_speed = 16, target_speed = 0x1p12, step = 0x1p12;
  static constexpr double lightest = 0x1p-40, heaviest = 0x1p24;
};

/// A word has one bit for each of 32 consecutive sources. The sources are padded to whole blocks.
template <class Exec>
struct FloatLayout {
  static constexpr int lanes = vector_form<Exec> ? simd_width<float> : warp_size<Exec>;
  static constexpr int block = vector_form<Exec> ? 1024 : 32 * lanes;
  static constexpr int values = vector_form<Exec> ? 7 : 8;

  static constexpr Index padded(Index sources) { return ceil_div(sources, block) * block; }

  /// Where value k of source j lies, of x, y, z, mass and the velocity. The host has one vector for each value. On a
  /// device a lane reads two packets of four, and takes the sources of one word in turn.
  KOKKOS_FORCEINLINE_FUNCTION static Index place(unsigned j, int k) {
    if constexpr (vector_form<Exec>) return (Index{j / lanes} * values + k) * lanes + j % lanes;
    const Index turn = j / block * 32 + j % 32;
    return ((2 * turn + k / 4) * lanes + j % block / 32) * 4 + k % 4;
  }
};

/// Outliers and the padding become massless, and lie beyond all others.
template <class Exec>
struct RoundSources {
  using Layout = FloatLayout<Exec>;
  static constexpr int per_team = vector_form<Exec> ? Layout::block : warp_size<Exec>;
  static constexpr float beyond_all = 4 * FloatLimits::distance;
  SourceRows sources;
  const Frame* frame;
  float* floats;
  std::uint32_t* outliers;

  /// Positive for an outlier. It takes one row, or a vector of them.
  template <class Row>
  KOKKOS_FORCEINLINE_FUNCTION static auto excess(const Row& row, const Frame& f) {
    const auto motion = greater(largest_offset(row.x, f.centre) - FloatLimits::distance * f.length.size,
                                largest_offset(row.v, f.drift) - FloatLimits::source_speed * f.speed.size);
    const auto too_light = lesser(row.mass, FloatLimits::lightest * f.mass.size - row.mass);
    return greater(motion, greater(row.mass - FloatLimits::heaviest * f.mass.size, too_light));
  }

  /// Calls store(k, value) for each of the values in the layout.
  template <class Row, class Store>
  KOKKOS_FORCEINLINE_FUNCTION static void scale(const Row& row, const Frame& f, const Store& store) {
    for (int c = 0; c < 3; ++c) {
      store(c, (row.x[c] - f.centre[c]) * f.length.inverse);
      store(4 + c, (row.v[c] - f.drift[c]) * f.speed.inverse);
    }
    store(3, row.mass * f.mass.inverse);
  }

  /// Returns whether the source is an outlier.
  KOKKOS_FORCEINLINE_FUNCTION bool round_one(int j, const Frame& f) const {
    Packet<float, 4> packets[2] = {{{beyond_all}}};
    const bool is_outlier = j < sources.count && excess(sources[j], f) > 0;
    if (j < sources.count && !is_outlier)
      scale(sources[j], f, [&](int k, double value) { packets[k / 4][k % 4] = static_cast<float>(value); });
    if constexpr (vector_form<Exec>) {
      for (int k = 0; k < Layout::values; ++k) floats[Layout::place(j, k)] = packets[k / 4][k % 4];
    } else {
      for (int p = 0; p < 2; ++p) *reinterpret_cast<Packet<float, 4>*>(floats + Layout::place(j, 4 * p)) = packets[p];
    }
    return is_outlier;
  }

  /// Rounds a vector of sources on the host, unless there is an outlier or padding among them.
  KOKKOS_FORCEINLINE_FUNCTION bool rounds_vector([[maybe_unused]] int j, [[maybe_unused]] const Frame& f) const {
#if !POTENTIA_DEVICE_CODE
    if (sources.count < j + simd_width<double>) return false;
    const RowVector rows(sources, [j](int lane) { return j + lane; });
    if (bits_below<double>(0, excess(rows, f)) != 0) return false;
    scale(rows, f, [&](int k, Simd<double> values) { convert<float>(values).store(floats + Layout::place(j, k)); });
#endif
    return true;
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Frame f = *frame;
    const int first = team.league_rank() * per_team;
    if constexpr (vector_form<Exec>) {
      for (int word = first / 32; word < (first + per_team) / 32; ++word) outliers[word] = 0;
      for (int j = first; j < first + per_team; j += simd_width<double>)
        if (!rounds_vector(j, f))
          for (int one = j; one < j + simd_width<double>; ++one)
            outliers[one / 32] |= std::uint32_t{round_one(one, f)} << one % 32;
    } else {
      const Warp<Exec> warp(team);
      const int j = first + warp.lane();
      const auto bits = warp.ballot(round_one(j, f));
      if (j % 32 == 0) outliers[j / 32] = static_cast<std::uint32_t>(bits >> warp.lane());
    }
  }
};

}  // namespace potentia::detail::gravity
