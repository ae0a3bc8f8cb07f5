// Morton keys of 159 bits: the three coordinates as 53-bit fractions of the system's width, interleaved.
#pragma once

#include <potentia/gravity/request.hpp>

namespace potentia::detail::gravity {

struct MortonKey {
  static constexpr int bits = 159;
  std::uint64_t cell[3];  // from the highest bit down

  /// Bits 32 w to 32 w + 31.
  KOKKOS_FUNCTION std::uint32_t word(int w) const {
    std::uint64_t mixed = 0;
    for (const std::uint64_t axis : cell) {
      std::uint64_t spread = axis << 32 * w / 3 >> 52;  // twelve bits, which move to every third place
      spread = (spread | spread << 16) & 0x0f0000ff;
      spread = (spread | spread << 8) & 0x0f00f00f;
      spread = (spread | spread << 4) & 0xc30c30c3;
      spread = (spread | spread << 2) & 0x249249249;
      mixed = mixed << 1 | spread;
    }
    return static_cast<std::uint32_t>(mixed >> (4 - 32 * w % 3));
  }

  /// How many leading bits the two keys share.
  KOKKOS_FUNCTION int shared_bits(const MortonKey& other) const {
    int shared = bits;
    for (int c = 0; c < 3; ++c)
      if (cell[c] != other.cell[c]) shared = lesser(shared, 3 * leading_zeros(cell[c] ^ other.cell[c]) + c);
    return shared;
  }
};

/// The cube around a set of particles, in scaled units.
struct MortonGrid {
  double low[3], cells_per_length;

  explicit MortonGrid(const Checked& given) : low{} {
    double edge = 0x1p-900;
    for (int c = 0; c < 3; ++c) {
      low[c] = given.summary.box.low[c] * given.bodies.per_length;
      edge = greater(edge, given.summary.box.high[c] * given.bodies.per_length - low[c]);
    }
    cells_per_length = 0x1p53 / edge;
  }

  KOKKOS_FUNCTION MortonKey key(double x, double y, double z) const {
    return {{cell(x - low[0]), cell(y - low[1]), cell(z - low[2])}};
  }
  /// One axis of a key, for an offset from `low`.
  KOKKOS_FUNCTION std::uint64_t cell(double offset) const {
    return static_cast<std::uint64_t>(static_cast<Index>(lesser(offset * cells_per_length, 0x1p53 - 1))) << 11;
  }
};

}  // namespace potentia::detail::gravity
