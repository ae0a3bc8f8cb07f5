// The projectors' part of a product, in four steps. The sums are in double, whatever the bands' precision.
#pragma once

#include <potentia/grid/sphere_plan.hpp>
#include <potentia/grid/stencil.hpp>

namespace potentia::detail::grid {

/// One complex number for each projector of a group.
struct GroupOfComplex {
  Packet<double, group_width> re, im;
};

/// The values of a group that a thread loads at once. Neighbouring lanes load neighbouring parts.
template <class Exec>
struct GroupPart {
  static constexpr int width = vector_form<Exec> ? 4 : 2, count = group_width / width;
  using Values = Simd<double, width>;

  KOKKOS_FORCEINLINE_FUNCTION static Values at(const double* parts, Index i) {
    return load_points<Values>(parts + i * width);
  }
};

/// What the steps share.
struct SphereData {
  Block block;
  int patch_count, rows, width;
  double k[3], point_volume;
  const Patch* patches;
  const Coordinates* points;
  const double* values;
  const int *first_row, *atom_of_row, *first_patch;
  const double *dh, *d_overlap;  // [atom][width][width]
  GroupOfComplex* patch_sums;    // [slot][patch]: of p psi over the patch
  double* projections;           // [slot][row][2]: <p|psi>
  GroupOfComplex* coefficients;  // [slot][patch]: of the projectors in the result

  /// What a band on the patch has gained over its values in the domain.
  KOKKOS_FORCEINLINE_FUNCTION Complex phase_of(int slot, const Patch& patch) const {
    return block.bloch_phase(slot, k[0] * patch.image[0] + k[1] * patch.image[1] + k[2] * patch.image[2]);
  }
};

/// A few slots that a thread takes together. A device then reads the projectors' values less often.
template <int Count>
struct SomeSlots {
  int first;
  bool is_wanted[Count], is_any_wanted = false;

  KOKKOS_FORCEINLINE_FUNCTION SomeSlots(const Block& block, Index index) : first(static_cast<int>(index) * Count) {
    for (int j = 0; j < Count; ++j) {
      is_wanted[j] = first + j < block.slots() && !block.skips(first + j);
      is_any_wanted = is_any_wanted || is_wanted[j];
    }
  }
  /// A slot that may be read, even if its results are dropped.
  KOKKOS_FORCEINLINE_FUNCTION Index operator[](int j) const { return is_wanted[j] ? first + j : first; }
};

/// A warp takes one patch.
template <class Exec, class Real>
struct SumPatches : SphereData {
  using Part = GroupPart<Exec>;
  static constexpr int slots_at_once = vector_form<Exec> ? 1 : 4;
  Bands<const Real> in;

  KOKKOS_FUNCTION void operator()(Index item, const Warp<Exec>& warp) const {
    const Index turns = ceil_div(block.slots(), slots_at_once), index = item / turns;
    const SomeSlots<slots_at_once> slots(block, item % turns);
    if (!slots.is_any_wanted) return;
    const Patch patch = patches[index];
    typename Part::Values sums[slots_at_once][2][Part::count] = {};
    POTENTIA_UNROLL(2)
    for (int i = warp.lane(); i < patch.points; i += warp.size) {
      const Coordinates at = points[patch.first_point + i];
      POTENTIA_UNROLL_ALL
      for (int j = 0; j < slots_at_once; ++j) {
        const Point<Real> psi = in[slots[j]].load(in.place(at[0], at[1], at[2]));
        POTENTIA_UNROLL_ALL
        for (int part = 0; part < Part::count; ++part) {
          const auto p = Part::at(values, patch.first_value + Index{part} * patch.points + i);
          sums[j][0][part] += p * static_cast<double>(psi[0]);
          sums[j][1][part] += p * static_cast<double>(psi[1]);
        }
      }
    }
    POTENTIA_UNROLL_ALL
    for (int j = 0; j < slots_at_once; ++j) {
      GroupOfComplex total;
      POTENTIA_UNROLL_ALL
      for (int i = 0; i < group_width; ++i) {
        total.re[i] = warp.sum(sums[j][0][i / Part::width][i % Part::width]);
        total.im[i] = warp.sum(sums[j][1][i / Part::width][i % Part::width]);
      }
      if (warp.lane() == 0 && slots.is_wanted[j]) patch_sums[slots[j] * patch_count + index] = total;
    }
  }
};

/// This domain's share of each projection.
struct JoinPatches : SphereData {
  KOKKOS_FUNCTION void operator()(Index item) const {
    const auto slot = static_cast<int>(item / rows), row = static_cast<int>(item % rows);
    const int atom = atom_of_row[row], projector = row - first_row[atom], i = projector % group_width;
    Complex sum = 0;
    for (int index = first_patch[atom]; index < first_patch[atom + 1] && !block.skips(slot); ++index) {
      if (patches[index].first_projector != projector - i) continue;
      const GroupOfComplex& sums = patch_sums[Index{slot} * patch_count + index];
      sum += phase_of(slot, patches[index]) * Complex(sums.re[i], sums.im[i]);
    }
    projections[2 * item] = point_volume * sum.real();
    projections[2 * item + 1] = point_volume * sum.imag();
  }
};

/// Multiplies the projections by s dO + c dH. Each coefficient also gives a term of in^T out.
struct FindCoefficients : SphereData {
  double s, c[2];
  double* partials;  // [band][patch][projector][2], or null

  KOKKOS_FUNCTION void operator()(Index item) const {
    const auto i = static_cast<int>(item % group_width), index = static_cast<int>(item / group_width % patch_count);
    const auto slot = static_cast<int>(item / group_width / patch_count);
    if (block.skips(slot)) return;
    const Patch& patch = patches[index];
    const int count = first_row[patch.atom + 1] - first_row[patch.atom], projector = patch.first_projector + i;
    const double* const projection = projections + 2 * (Index{slot} * rows + first_row[patch.atom]);
    const Index matrix_row = (Index{patch.atom} * width + projector) * width;
    Complex of_h = 0, of_s = 0;
    for (Index j = 0; j < count && projector < count; ++j) {
      const Complex value(projection[2 * j], projection[2 * j + 1]);
      of_h += dh[matrix_row + j] * value;
      of_s += d_overlap[matrix_row + j] * value;
    }
    const Complex coefficient = Kokkos::conj(phase_of(slot, patch)) * (s * of_s + Complex(c[0], c[1]) * of_h);
    coefficients[item / group_width].re[i] = coefficient.real();
    coefficients[item / group_width].im[i] = coefficient.imag();
    if (partials == nullptr) return;
    const GroupOfComplex& sums = patch_sums[item / group_width];
    const Complex term = Complex(sums.re[i], sums.im[i]) * coefficient;
    partials[2 * item] = term.real();
    partials[2 * item + 1] = term.imag();
  }
};

/// A host's thread takes a run of points, and a lane one.
template <class Exec, class Real>
struct AddPatches : SphereData {
  using Part = GroupPart<Exec>;
  static constexpr int run = vector_form<Exec> ? 256 : 1, slots_at_once = vector_form<Exec> ? 1 : 2;
  Bands<Real> out;
  Index touched_count;
  const Coordinates* touched;
  const Index* first_contribution;
  const Contribution* contributions;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index runs = ceil_div(touched_count, run), first = item % runs * run;
    const SomeSlots<slots_at_once> slots(block, item / runs);
    if (!slots.is_any_wanted) return;

    const AddPatches self = *this;  // the stores cannot alias a copy
    for (Index point = first, end = lesser(first + run, touched_count); point < end; ++point) {
      const Coordinates at = self.touched[point];
      const Index place = self.out.place(at[0], at[1], at[2]);
      Point<Real> old[slots_at_once];
      typename Part::Values sums[slots_at_once][2] = {};
      POTENTIA_UNROLL_ALL
      for (int j = 0; j < slots_at_once; ++j) old[j] = self.out[slots[j]].load(place);
      for (Index i = self.first_contribution[point], last = self.first_contribution[point + 1]; i < last; ++i) {
        const Contribution from = self.contributions[i];
        POTENTIA_UNROLL_ALL
        for (int part = 0; part < Part::count; ++part) {
          const auto p = Part::at(self.values, from.value + Index{part} * from.points);
          POTENTIA_UNROLL_ALL
          for (int j = 0; j < slots_at_once; ++j) {
            const GroupOfComplex& coefficient = self.coefficients[slots[j] * self.patch_count + from.patch];
            sums[j][0] += p * Part::at(coefficient.re.value, part);
            sums[j][1] += p * Part::at(coefficient.im.value, part);
          }
        }
      }
      POTENTIA_UNROLL_ALL
      for (int j = 0; j < slots_at_once; ++j) {
        const auto added = from_lanes<Point<double>>([&](int part) { return sum_of_lanes(sums[j][part]); });
        if (slots.is_wanted[j]) self.out[slots[j]].store(place, old[j] + convert<Real>(added));
      }
    }
  }
};

}  // namespace potentia::detail::grid
