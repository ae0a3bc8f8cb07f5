// The projectors' part of a product, in four steps. The sums are in double, whatever the bands' precision.
#pragma once

#include <potentia/grid/domain.hpp>
#include <potentia/grid/sphere_plan.hpp>
#include <potentia/grid/stencil.hpp>

namespace potentia::detail::grid {

/// One complex number for each projector of a group.
struct GroupOfComplex {
  GroupValues re, im;
};

/// What the steps share.
struct SphereData {
  Block block;
  int patch_count, rows, width;
  double k[3], point_volume;
  const Patch* patches;
  const Coordinates* points;
  const GroupValues* values;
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

/// Half of a group's values.
KOKKOS_FORCEINLINE_FUNCTION Quad<double> half_of(const GroupValues& group, int half) {
  return reinterpret_cast<const Quad<double>*>(&group)[half];
}

template <class Exec, class Real>
struct SumPatches : SphereData {
  Bands<const Real> in;

  KOKKOS_FUNCTION void operator()(Index item, const Warp<Exec>& warp) const {
    const auto slot = static_cast<int>(item % block.slots()), index = static_cast<int>(item / block.slots());
    if (block.skips(slot)) return;
    const Patch patch = patches[index];
    const Band<const Real> band = in[slot];
    Quad<double> re[2] = {0, 0}, im[2] = {0, 0};
    POTENTIA_UNROLL(4)
    for (int i = warp.lane(); i < patch.points; i += warp.size) {
      const Coordinates at = points[patch.first_point + i];
      const Point<Real> psi = band.load(in.place(at[0], at[1], at[2]));
      for (int half = 0; half < 2; ++half) {
        const Quad<double> p = half_of(values[patch.first_value + i], half);
        re[half] += p * static_cast<double>(psi[0]);
        im[half] += p * static_cast<double>(psi[1]);
      }
    }
    GroupOfComplex sums;
    POTENTIA_UNROLL_ALL
    for (int i = 0; i < group_width; ++i) {
      sums.re[i] = warp.sum(re[i / 4][i % 4]);
      sums.im[i] = warp.sum(im[i / 4][i % 4]);
    }
    if (warp.lane() == 0) patch_sums[Index{slot} * patch_count + index] = sums;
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

/// Multiplies the projections by s dO + c dH. Each coefficient also gives a term of (left vector)^T out.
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
    for (int j = 0; j < count && projector < count; ++j) {
      const Complex value(projection[2 * j], projection[2 * j + 1]);
      of_h += dh[matrix_row + j] * value;
      of_s += d_overlap[matrix_row + j] * value;
    }
    const Complex coefficient = Kokkos::conj(phase_of(slot, patch)) * (s * of_s + Complex(c[0], c[1]) * of_h);
    coefficients[item / group_width].re[i] = coefficient.real();
    coefficients[item / group_width].im[i] = coefficient.imag();
    if (partials == nullptr || block.is_transposed(slot)) return;
    const GroupOfComplex& left = patch_sums[Index{block.left_of(slot)} * patch_count + index];
    const Complex term = Complex(left.re[i], left.im[i]) * coefficient;
    partials[2 * item] = term.real();
    partials[2 * item + 1] = term.imag();
  }
};

/// An index stands for a run of points in a few slots. A host's thread has many points, and a lane several slots.
template <class Exec, class Real>
struct AddPatches : SphereData {
  static constexpr int run = vector_form<Exec> ? 256 : 1, slots_at_once = vector_form<Exec> ? 1 : 4;
  Bands<Real> out;
  Index touched_count;
  const Coordinates* touched;
  const Index* first_contribution;
  const Contribution* contributions;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index runs = ceil_div(touched_count, run), first = item % runs * run;
    const auto first_slot = static_cast<int>(item / runs) * slots_at_once;
    bool is_wanted[slots_at_once], is_any_wanted = false;
    for (int j = 0; j < slots_at_once; ++j) {
      is_wanted[j] = first_slot + j < block.slots() && !block.skips(first_slot + j);
      is_any_wanted = is_any_wanted || is_wanted[j];
    }
    if (!is_any_wanted) return;

    for (Index point = first; point < lesser(first + run, touched_count); ++point) {
      const Coordinates at = touched[point];
      const Index place = out.place(at[0], at[1], at[2]);
      Point<double> sums[slots_at_once];
      POTENTIA_UNROLL_ALL
      for (int j = 0; j < slots_at_once; ++j)
        sums[j] = is_wanted[j] ? convert<double>(out[first_slot + j].load(place)) : Point<double>(0);
      for (Index i = first_contribution[point]; i < first_contribution[point + 1]; ++i) {
        const Contribution from = contributions[i];
        const GroupValues& group = values[patches[from.patch].first_value + from.point];
        const Quad<double> low = half_of(group, 0), high = half_of(group, 1);
        const auto times = [&](const GroupValues& v) {
          return sum_of_lanes(low * half_of(v, 0) + high * half_of(v, 1));
        };
        POTENTIA_UNROLL_ALL
        for (int j = 0; j < slots_at_once; ++j) {
          if (!is_wanted[j]) continue;
          const GroupOfComplex& coefficient = coefficients[Index{first_slot + j} * patch_count + from.patch];
          const double parts[] = {times(coefficient.re), times(coefficient.im)};
          sums[j] += from_lanes<Point<double>>([&](int part) { return parts[part]; });
        }
      }
      POTENTIA_UNROLL_ALL
      for (int j = 0; j < slots_at_once; ++j)
        if (is_wanted[j]) out[first_slot + j].store(place, convert<Real>(sums[j]));
    }
  }
};

/// The lowest row with an element that is not finite, or differs from its mirror image.
struct CopyMatrices {
  Array<const double***> from;
  double* to;

  KOKKOS_FUNCTION void operator()(Index row, FirstRow& bad) const {
    const Index width = length(from, 1), atom = row / width, i = row % width;
    double size = 0;
    for (Index j = 0; j < width; ++j) size += fabs(from(atom, i, j)) + fabs(from(atom, j, j));
    for (Index j = 0; j < width; ++j) {
      to[row * width + j] = from(atom, i, j);
      if (!is_finite(size) || !(fabs(from(atom, i, j) - from(atom, j, i)) <= 1e-10 * size)) bad.note(row);
    }
  }
};

template <class Exec>
class Spheres {
 public:
  explicit Spheres(double point_volume) : point_volume_(point_volume) {}

  void set(const Exec& exec, const SpherePlan& plan) {
    atoms_ = width_ = 0;  // in case an allocation fails
    first_row_.assign(exec, plan.first_row);
    atom_of_row_.assign(exec, plan.atom_of_row);
    first_patch_.assign(exec, plan.first_patch);
    patches_.assign(exec, plan.patches);
    points_.assign(exec, plan.points);
    values_.assign(exec, plan.values);
    touched_.assign(exec, plan.touched);
    first_contribution_.assign(exec, plan.first_contribution);
    contributions_.assign(exec, plan.contributions);
    const Index atoms = first_row_.size() - 1;
    matrices_.fill(exec, 2 * atoms * plan.width * plan.width, 0);
    wait_for(exec);
    atoms_ = atoms;
    width_ = plan.width;
  }

  /// A refusal leaves the matrices as they were.
  void set_matrices(const Exec& exec, const Array<const double***>& dh, const Array<const double***>& d_overlap) {
    const Index size = matrices_.size() / 2;
    double* const room = new_matrices_.resize(exec, 2 * size).data();
    const auto copy = [&](const char* name, const Array<const double***>& from, double* to) {
      require_shape("GridHamiltonian::set_matrices", name, from, {atoms_, width_, width_});
      const auto bad = reduce<FirstRow>("potentia::grid::matrices", exec, atoms_ * width_, CopyMatrices{from, to});
      if (bad.found())
        fail("potentia::GridHamiltonian::set_matrices: ", name, " of atom ", bad.row / width_,
             " is not finite and symmetric");
    };
    copy("dH", dh, room);
    copy("dO", d_overlap, room + size);
    std::swap(matrices_, new_matrices_);
  }

  /// How many partial sums each band has.
  int pieces() const { return width_ > 0 ? static_cast<int>(patches_.size()) * group_width : 0; }

  /// out += |p> (s dO + c dH) <p|in>. `partials` is as for the stencil.
  template <class Real>
  void add(const Exec& exec, Domain<Exec>& domain, const Vec3& k, const LocalProduct<Real>& product, double* partials) {
    if (width_ == 0) return;
    const Index slots = product.block.slots(), patches = patches_.size(), rows = atom_of_row_.size();
    const SphereData data{product.block,
                          int(patches),
                          int(rows),
                          int(width_),
                          {k[0], k[1], k[2]},
                          point_volume_,
                          patches_.data(),
                          points_.data(),
                          values_.data(),
                          first_row_.data(),
                          atom_of_row_.data(),
                          first_patch_.data(),
                          matrices_.data(),
                          matrices_.data() + matrices_.size() / 2,
                          patch_sums_.resize(exec, slots * patches).data(),
                          projections_.resize(exec, 2 * slots * rows).data(),
                          coefficients_.resize(exec, slots * patches).data()};
    const auto [s, c] = product.combination;
    using Add = AddPatches<Exec, Real>;

    for_each_by_warp("potentia::grid::project", exec, slots * patches, SumPatches<Exec, Real>{data, product.in});
    for_each("potentia::grid::join_patches", exec, slots * rows, JoinPatches{data});
    domain.sum(exec, data.projections, 2 * slots * rows);
    for_each("potentia::grid::coefficients", exec, slots * patches * group_width,
             FindCoefficients{data, s, {c.real(), c.imag()}, partials});
    for_each(
        "potentia::grid::add_projectors", exec,
        ceil_div(slots, Add::slots_at_once) * ceil_div(touched_.size(), Add::run),
        Add{data, product.out, touched_.size(), touched_.data(), first_contribution_.data(), contributions_.data()});
  }

 private:
  static constexpr const char* label = "potentia::grid::spheres";
  double point_volume_;
  Index atoms_ = 0, width_ = 0;
  Buffer<Exec, int> first_row_{label}, atom_of_row_{label}, first_patch_{label};
  Buffer<Exec, Patch> patches_{label};
  Buffer<Exec, Coordinates> points_{label}, touched_{label};
  Buffer<Exec, GroupValues> values_{label};
  Buffer<Exec, Index> first_contribution_{label};
  Buffer<Exec, Contribution> contributions_{label};
  Buffer<Exec, double> matrices_{label}, new_matrices_{label}, projections_{label};
  Buffer<Exec, GroupOfComplex> patch_sums_{label}, coefficients_{label};
};

}  // namespace potentia::detail::grid
