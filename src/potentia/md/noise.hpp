#pragma once

#include <potentia/core/math.hpp>

namespace potentia::detail::md {

/// Normal deviates that are a function of the stream and their own index, so that no launch order shows in them.
/// Coordinate c of an atom has the index 3 * atom + c, and the cell has the negative ones.
/// Stored runs continue with these numbers, so they must never change.
struct Noise {
  std::uint64_t stream;
  Noise() = default;
  /// `seed` is the user's, combined with the run's noise key.
  Noise(std::uint64_t seed, Index step) : stream(scramble(scramble(seed) ^ static_cast<std::uint64_t>(step))) {}

  KOKKOS_FUNCTION double operator()(Index index) const {
    const std::uint64_t first = scramble(stream ^ scramble(index));
    const auto uniform = [](std::uint64_t bits) { return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52; };
    double cosine, sine;
    unit_phase(uniform(scramble(first)), cosine, sine);
    return sqrt(-2 * log(uniform(first))) * cosine;
  }
};

}  // namespace potentia::detail::md
