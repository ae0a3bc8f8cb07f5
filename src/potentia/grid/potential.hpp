// The local potential, with the field folded in, in the workspaces' layout and in each precision that is asked for.
#pragma once

#include <potentia/field.hpp>
#include <potentia/grid/stencil.hpp>

#include <tuple>

namespace potentia::detail::grid {

template <class Exec>
struct CopyPotential {
  static constexpr int sums = 0;
  EitherArray<const Complex***, const double***> from;
  double *real, *imaginary;

  KOKKOS_FUNCTION void operator()(int /*slot*/, const Share<Exec>& share) const {
    share.for_each_point([&](int x, int y, int z) {
      const Index place = x * share.layout.plane + y * share.layout.row + z;
      const Complex value = from(x, y, z);
      real[place] = value.real();
      if (!from.is_narrow) imaginary[place] = value.imag();
    });
  }
};

template <class Real>
struct ConvertValues {
  const double* from;
  Real* to;
  KOKKOS_FUNCTION void operator()(Index i) const { to[i] = static_cast<Real>(from[i]); }
};

template <class Exec>
class Potential {
 public:
  Potential(const Exec& exec, const Layout& layout, const LinearField& field)
      : layout_(layout), size_(layout.n[0] * layout.plane + simd_width<float>), field_(field) {
    one_.fill(exec, 1, 1);
    set(exec, {});
  }

  bool is_complex() const { return given_.size() > size_; }

  void set(const Exec& exec, const EitherViewRef<Exec, const Complex***, const double***>& potential) {
    const auto& values = *potential;
    const int* const n = layout_.n;
    if (potential) require_shape("GridHamiltonian::set_potential", "potential", values, {n[0], n[1], n[2]});
    is_current_ = {};
    double* const to = given_.fill(exec, potential && !values.is_narrow ? 2 * size_ : size_, 0).data();
    if (potential) sweep("potentia::grid::potential", exec, layout_, {1}, CopyPotential<Exec>{values, to, to + size_});
    wait_for(exec);
  }

  void set_field(const Vec3& strength, const Vec3& origin) {
    if (!is_finite(strength) || !is_finite(origin))
      fail("potentia::GridHamiltonian::set_field: the strength and the origin must be finite");
    field_.strength = strength;
    field_.origin = origin;
    is_current_ = {};
  }

  template <class Real>
  LocalPotential<Real> get(const Exec& exec) {
    constexpr bool is_double = std::is_same_v<Real, double>;
    Buffer<Exec, Real>& total = std::get<is_double>(totals_);
    if (!is_current_[is_double]) {
      const double* from = given_.data();
      if constexpr (!is_double) from = get<double>(exec).real;
      for_each("potentia::grid::potential", exec, given_.size(),
               ConvertValues<Real>{from, total.resize(exec, given_.size()).data()});
      if constexpr (is_double) add_field(exec, total.data());
      is_current_[is_double] = true;
    }
    return {total.data(), is_complex() ? total.data() + size_ : nullptr};
  }

 private:
  /// The field's potential is its effect on a band that is 1 everywhere.
  void add_field(const Exec& exec, double* to) const {
    if (field_.strength == Vec3{}) return;
    const int* const n = layout_.n;
    add_linear_field(exec, Array<double***>(to, Kokkos::LayoutStride(n[0], layout_.plane, n[1], layout_.row, n[2], 1)),
                     Array<const double***>(one_.data(), Kokkos::LayoutStride(n[0], 0, n[1], 0, n[2], 0)), field_);
  }

  static constexpr const char* label = "potentia::grid::potential";
  Layout layout_;
  Index size_;  // of the real part, with room for a last whole vector. The imaginary part follows it.
  LinearField field_;
  Buffer<Exec, double> given_{label}, one_{label};
  std::tuple<Buffer<Exec, float>, Buffer<Exec, double>> totals_{label, label};
  std::array<bool, 2> is_current_{};
};

}  // namespace potentia::detail::grid
