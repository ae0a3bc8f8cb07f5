// The per-atom arrays of one process.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/core/math.hpp>

#include <deque>

namespace potentia::detail::md {

/// Per-atom values that a driver has added, and that travel with their atoms. The system moves them as plain 32-bit
/// words, and does not know their type.
template <class Exec>
struct CarriedField {
  int width;
  Buffer<Exec, std::uint32_t> words;
};

/// A driver's handle to a carried field of vectors. Take its pointer anew after the system has regrouped its atoms.
template <class Exec, class T>
class Carried {
 public:
  Carried() = default;
  explicit Carried(CarriedField<Exec>& field) : field_(&field) {}

  /// [atom][3]
  Span<T> operator*() const {
    return Span<T>(reinterpret_cast<T*>(field_->words.data()), 3 * field_->words.size() / field_->width);
  }

 private:
  CarriedField<Exec>* field_ = nullptr;
};

/// This process owns the first `count` atoms. The arrays of positions, forces, types and ids may hold ghosts after
/// them.
template <class Exec>
struct AtomArrays {
  Index count = 0;
  Buffer<Exec, Vec3> x{"potentia::md::positions"};
  Buffer<Exec, Vec3> f{"potentia::md::forces"};
  Buffer<Exec, int> types{"potentia::md::types"};
  // These two are empty if the system never reorders or wraps its atoms.
  Buffer<Exec, Index> ids{"potentia::md::ids"};
  Buffer<Exec, int> images{"potentia::md::images"};  // [atom][3]: the lattice vectors from x to the true position
  std::deque<CarriedField<Exec>> carried;

  /// Adds a vector of T to each atom, which starts at zero. That is all that a new per-atom field takes.
  template <class T>
  Carried<Exec, T> carry(const Exec& exec, const char* label) {
    constexpr int width = 3 * sizeof(T) / sizeof(std::uint32_t);
    carried.push_back({width, Buffer<Exec, std::uint32_t>(label)});
    carried.back().words.fill(exec, width * count, 0);
    return Carried<Exec, T>(carried.back());
  }

  static Span<double> flat(const Buffer<Exec, Vec3>& buffer) {
    return Span<double>(reinterpret_cast<double*>(buffer.data()), 3 * buffer.size());
  }
  static Array<double**> rows(const Buffer<Exec, Vec3>& buffer) {
    return row_major(flat(buffer).data(), buffer.size(), 3);
  }
};

}  // namespace potentia::detail::md
