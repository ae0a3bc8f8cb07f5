// The passes' own copies of the atoms: aligned records, since gathering them is what bounds the speed.
#pragma once

#include <potentia/core/simd.hpp>

namespace potentia::detail::eam {

/// An array of records of `Quads` times four values. On the host a record is in one place. A device loads 16 bytes
/// at a time, so there all the records' first 16 bytes come first, then all their second, and so on. That spreads a
/// warp's loads over all banks of the cache.
template <bool VectorForm, class Real, int Quads>
struct Records {
  static constexpr int values = 4 * Quads, per_piece = VectorForm ? 4 : 16 / sizeof(Real);
  using Piece = Packet<Real, per_piece>;
  Real* data;
  Index size;

  /// Value v of record i.
  KOKKOS_FORCEINLINE_FUNCTION Real& at(std::uint32_t i, int v) const {
    return VectorForm ? data[Index{i} * values + v]
                      : (data + v / per_piece * size * per_piece)[Index{i} * per_piece + v % per_piece];
  }

  KOKKOS_FORCEINLINE_FUNCTION Quad<Real> quad(std::uint32_t i, int q) const {
    if constexpr (VectorForm) {
      return Quad<Real>::load(&at(i, 4 * q));
    } else {
      const Piece first = piece(i, 4 * q), last = piece(i, 4 * q + 4 - per_piece);
      return {first[0], first[1], last[per_piece - 2], last[per_piece - 1]};
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void load(std::uint32_t i, Quad<Real> (&record)[Quads]) const {
    for (int q = 0; q < Quads; ++q) record[q] = quad(i, q);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(std::uint32_t i, const Real (&record)[values]) const {
    for (int v = 0; v < values; v += per_piece) {
      Piece part;
      for (int k = 0; k < per_piece; ++k) part[k] = record[v + k];
      piece(i, v) = part;
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Piece& piece(std::uint32_t i, int v) const { return reinterpret_cast<Piece&>(at(i, v)); }
};

/// How records hold positions. Doubles hold them as they are. In place of floats there are 32-bit integers: the
/// coordinates modulo a period. A difference then wraps to its true value for any pair within half a period, wherever
/// the pair is and whatever the cell.
template <class Real>
struct Coordinates {
  static constexpr bool fixed_point = std::is_same_v<Real, float>;
  double per_period;
  Real unit;  // the period over 2^32

  explicit Coordinates(double cutoff)
      : per_period(std::ldexp(1.0, -std::ilogb(101 * cutoff) - 1)), unit(static_cast<Real>(0x1p-32 / per_period)) {}

  KOKKOS_FORCEINLINE_FUNCTION Real encode(double x) const {
    if constexpr (fixed_point) {
      // Adding 1.5 * 2^52 leaves the nearest integer in the low bits.
      const double periods = x * per_period;
      const auto bits = bit_cast<std::uint64_t>((periods - rint(periods)) * 0x1p32 + 0x1.8p52);
      return bit_cast<float>(static_cast<std::uint32_t>(bits));
    } else {
      return x;
    }
  }

  /// a + b, for encoded coordinates.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION static Simd<Real, N> sum(const Simd<Real, N>& a, const Simd<Real, N>& b) {
    if constexpr (fixed_point)
      return reinterpret<float>(reinterpret<std::uint32_t>(a) + reinterpret<std::uint32_t>(b));
    else
      return a + b;
  }

  /// a - b in angstrom, for encoded coordinates.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION Simd<Real, N> difference(const Simd<Real, N>& a, const Simd<Real, N>& b) const {
    if constexpr (fixed_point)
      return convert<float>(reinterpret<int>(reinterpret<std::uint32_t>(a) - reinterpret<std::uint32_t>(b))) * unit;
    else
      return a - b;
  }
};

}  // namespace potentia::detail::eam
