// Two ways to tell one arrangement of atoms from another. Both are sums over the atoms, so that processes which each
// hold a share can add theirs up. States store both results, so neither may ever change.
#pragma once

#include <potentia/core/structure.hpp>

#include <cstring>
#include <string_view>

namespace potentia::detail {

// KOKKOS_INLINE_FUNCTION, for a header without Kokkos.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define POTENTIA_INLINE_ANYWHERE __host__ __device__ inline
#else
#define POTENTIA_INLINE_ANYWHERE inline
#endif

/// Mixes a value into a hash, with MurmurHash3's finaliser.
POTENTIA_INLINE_ANYWHERE std::uint64_t mixed_in(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) + 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 33) * 0xff51afd7ed558ccd;
  hash = (hash ^ hash >> 33) * 0xc4ceb9fe1a85ec53;
  return hash ^ hash >> 33;
}

/// The same on every machine, unlike std::hash.
inline std::uint64_t hash_of_text(std::string_view text) {
  std::uint64_t hash = 0;
  for (const unsigned char c : text) hash = mixed_in(hash, c);
  return hash;
}

/// The atoms of one share, which are numbered from `first_atom` on. velocity(i) is that of the share's atom i.
/// sum(x) adds x up over all shares.
template <class VelocityOf, class SumOverShares>
class AtomSignatures {
 public:
  AtomSignatures(const Structure& share, std::int64_t first_atom, VelocityOf velocity, SumOverShares sum)
      : share_(share), first_atom_(first_atom), velocity_(velocity), sum_(sum) {
    for (const std::string& name : share.type_names) names_.push_back(hash_of_text(name));
  }

  /// Has the same bits however the atoms are divided. Any change of over 1e-9 in a coordinate gives another one.
  std::uint64_t hash() const {
    // A double holds the sum of 2^32 pieces of 21 bits exactly, so their order does not matter.
    double pieces[3] = {};
    for (std::size_t i = 0; i < share_.positions.size(); ++i) {
      const std::uint64_t own = with_vector(with_vector(label(i), share_.positions[i]), velocity_(i));
      for (int k = 0; k < 3; ++k) pieces[k] += static_cast<double>(own >> 21 * k & 0x1fffff);
    }
    auto all = static_cast<std::uint64_t>(share_.step);
    for (const double piece : pieces) all = mixed_in(all, static_cast<std::uint64_t>(sum_(piece)));
    // The cell counts by its size, which is the same in any basis.
    return with_vector(all, {std::cbrt(std::abs(determinant(periodic_frame(share_.cell)))) / 1024, 0, 0});
  }

  /// A sum of all coordinates with random weights, in angstrom to six decimals. Rounding, and wrapping into the cell,
  /// hardly change it.
  double fingerprint() const {
    constexpr double open_period = 1024, velocity_time = 0.1;  // in angstrom and in ps
    const Mat3 frame = periodic_frame(share_.cell);
    Mat3 to_fractions = dual(frame);
    Vec3 periods{};
    double of_cell = weight(mixed_in(1, static_cast<std::uint64_t>(share_.step)), 0), of_atoms = 0;
    for (int c = 0; c < 3; ++c) {
      const bool is_periodic = share_.cell.periodic[c];
      periods[c] = is_periodic ? norm(frame[c]) : open_period;
      if (!is_periodic) to_fractions[c] = scaled(to_fractions[c], 1 / open_period);
      for (int v = 0; v < 3 && is_periodic; ++v) of_cell += weight(mixed_in(2, c), v) * frame[c][v];
    }
    for (std::size_t i = 0; i < share_.positions.size(); ++i) {
      const std::uint64_t bits = label(i);
      const Vec3 fractions = project(to_fractions, share_.positions[i]), velocity = velocity_(i);
      of_atoms += weight(bits, 6);
      for (int c = 0; c < 3; ++c)
        of_atoms += weight(bits, c) * periods[c] * std::abs(fractions[c] - std::rint(fractions[c])) +
                    weight(bits, 3 + c) * velocity_time * velocity[c];
    }
    const double count = sum_(static_cast<double>(share_.positions.size()));
    return std::round(1e6 * (of_cell + sum_(of_atoms) / std::sqrt(std::fmax(count, 1)))) / 1e6;
  }

 private:
  std::uint64_t label(std::size_t i) const { return mixed_in(names_[share_.types[i]], first_atom_ + i); }

  /// Between 1/2 and 3/2 in size and of either sign, from the k-th group of nine bits.
  static double weight(std::uint64_t bits, int k) {
    const double centred = (static_cast<double>(static_cast<int>(bits >> 9 * k & 511)) - 255.5) / 256;
    return centred + std::copysign(0.5, centred);
  }

  static std::uint64_t with_vector(std::uint64_t hash, const Vec3& vector) {
    for (const double value : vector) {
      const double rounded = value + 0x1.8p20;  // to 2^-32, so that a conversion of units leaves the hash as it is
      std::uint64_t bits = 0;
      std::memcpy(&bits, &rounded, sizeof(bits));
      hash = mixed_in(hash, bits);
    }
    return hash;
  }

  const Structure& share_;
  std::uint64_t first_atom_;
  VelocityOf velocity_;
  SumOverShares sum_;
  std::vector<std::uint64_t> names_;
};

/// Of a structure that is all here. Its momenta do not count.
inline auto signatures_of(const Structure& s) {
  return AtomSignatures(
      s, 0, [&s](std::size_t i) { return s.velocities.empty() ? Vec3{} : s.velocities[i]; },
      [](double all) { return all; });
}

/// The bound allows for a file with eight decimals, as ASE writes it.
inline bool are_same_atoms(double fingerprint, double other) { return std::abs(fingerprint - other) < 2.5e-6; }

}  // namespace potentia::detail
