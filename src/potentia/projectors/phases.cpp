// beta = type table x phase. A team takes one atom and one block of G-vectors. Atoms run fastest, so that the
// block's part of the table stays in the cache, and memory sees only the stores.
#include <potentia/projectors/phases.hpp>

#include <potentia/core/buffer.hpp>
#include <potentia/core/math.hpp>
#include <potentia/projectors.hpp>

#include <algorithm>

namespace potentia {
namespace detail {

template <class Real>
struct PhaseKernel : PhaseArguments<Real> {
  KOKKOS_FORCEINLINE_FUNCTION void phase(Index atom, Index g, Real& re, Real& im) const {
    const auto& x = this->positions;
    double c, s;
    unit_phase(this->gk(g, 0) * x(atom, 0) + this->gk(g, 1) * x(atom, 1) + this->gk(g, 2) * x(atom, 2), c, s);
    re = static_cast<Real>(c);
    im = static_cast<Real>(s);
  }
};

/// Any layout: one atom and G-vector per index.
template <class Real>
struct StridedPhases : PhaseKernel<Real> {
  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index atom = flat % length(this->atoms);
    const Index g = flat / length(this->atoms);
    const AtomRows rows = this->atoms(atom);
    Kokkos::complex<Real> factor;
    this->phase(atom, g, factor.real(), factor.imag());
    for (int r = 0; r < rows.count; ++r)
      this->beta(rows.first + r - this->row_shift, g) = this->table(rows.first_table + r, g) * factor;
  }
};

template <class Real>
struct HostPhases : PhaseKernel<Real> {
  static constexpr int block = 16384 / sizeof(Real) / 2;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index atom = flat % length(this->atoms);
    const Index begin = flat / length(this->atoms) * block;
    const int count = static_cast<int>(lesser<Index>(block, length(this->gk) - begin));
    const AtomRows rows = this->atoms(atom);
    if (rows.count == 0) return;
    const PhaseKernel<Real> local = *this;  // the compiler then sees that the stores leave the strides alone
    Real re[block], im[block];
    POTENTIA_SIMD
    for (int i = 0; i < count; ++i) local.phase(atom, begin + i, re[i], im[i]);
    for (int r = 0; r < rows.count; ++r) {
      const auto* from = reinterpret_cast<const Real*>(&this->table(rows.first_table + r, begin));
      auto* to = reinterpret_cast<Real*>(&this->beta(rows.first + r - this->row_shift, begin));
      POTENTIA_SIMD
      for (Index i = 0; i < count; ++i) {
        to[2 * i] = from[2 * i] * re[i] - from[2 * i + 1] * im[i];
        to[2 * i + 1] = from[2 * i] * im[i] + from[2 * i + 1] * re[i];
      }
    }
  }
};

/// Rows of an odd length start anywhere in a cache line. So each row's block is moved back to the start of a line,
/// and the phases wait in scratch for whichever thread needs them. Every store is then 16 bytes of a whole line.
template <class Exec, class Real>
struct DevicePhases : PhaseKernel<Real> {
  using Complex = Kokkos::complex<Real>;
  static constexpr int threads = 256;
  static constexpr int width = 16 / sizeof(Complex);
  static constexpr int line = 128 / sizeof(Complex);
  static constexpr int block = threads * width;
  using Phases = Packet<Complex, 1>[block + line];

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const int atoms = static_cast<int>(length(this->atoms));
    const int atom = team.league_rank() % atoms;
    const Index begin = Index{team.league_rank() / atoms} * block - line;
    const Index size = length(this->gk);
    const AtomRows rows = this->atoms(atom);
    if (rows.count == 0) return;

    auto& phases = team_scratch<Phases>(team);
    for (int i = team.team_rank(); i < block + line; i += threads)
      this->phase(atom, lesser(greater<Index>(begin + i, 0), size - 1), phases[i][0].real(), phases[i][0].imag());
    team.team_barrier();

    const Complex* __restrict__ from = &this->table(rows.first_table, 0);
    Complex* __restrict__ to = &this->beta(rows.first - this->row_shift, 0);
    POTENTIA_UNROLL(2)
    for (int r = 0; r < rows.count; ++r, from += this->table.stride(0), to += this->beta.stride(0)) {
      const int past_line = static_cast<int>(reinterpret_cast<std::uintptr_t>(to) / sizeof(Complex) % line);
      const int i = line - past_line + width * team.team_rank();
      const Index g = begin + i;
      if (g >= 0 && g + width <= size) {
        Packet<Real, 2 * width> product;
        for (int k = 0; k < width; ++k) {
          const Complex value = from[g + k] * phases[i + k][0];
          product[2 * k] = value.real();
          product[2 * k + 1] = value.imag();
        }
        *reinterpret_cast<Packet<Real, 2 * width>*>(to + g) = product;
      } else {
        for (int k = 0; k < width; ++k)
          if (g + k >= 0 && g + k < size) to[g + k] = from[g + k] * phases[i + k][0];
      }
    }
  }
};

template <class Exec, class Real>
void apply_phases(const Exec& exec, const PhaseArguments<Real>& arguments) {
  const char* label = "potentia::projectors::phases";
  const Index atoms = length(arguments.atoms);
  const Index size = length(arguments.gk);
  if (size == 0) return;
  if (arguments.table.stride(1) != 1 || arguments.beta.stride(1) != 1) {
    for_each(label, exec, atoms * size, StridedPhases<Real>{{arguments}});
  } else if constexpr (on_host<Exec>) {
    for_each(label, exec, atoms * ceil_div(size, HostPhases<Real>::block), HostPhases<Real>{{arguments}});
  } else {
    using Kernel = DevicePhases<Exec, Real>;
    for_each_team<Kernel::threads, 1, 6>(label, exec, atoms * ceil_div(size + Kernel::line, Kernel::block),
                                         Kernel{{arguments}}, scratch_bytes<typename Kernel::Phases>);
  }
}

template <class Exec>
struct ProjectorLayoutState {
  Buffer<Exec, AtomRows> atoms{"potentia::projectors::atoms"};
  Index beta_rows = 0, table_rows = 0;
};

}  // namespace detail

template <class Exec>
ProjectorPhases<Exec>::ProjectorPhases(const Exec& exec, detail::Ref<Exec, const int**> atoms) : state_(std::in_place) {
  using namespace detail;
  const Index columns = length(*atoms, 1);
  require_shape("ProjectorPhases", "atoms", *atoms, {length(*atoms), greater<Index>(columns, 3)});
  const std::vector<int> flat = to_host(exec, *atoms);
  std::vector<AtomRows> rows, occupied;
  for (Index a = 0; a < length(*atoms); ++a) {
    const AtomRows atom{flat[a * columns], flat[a * columns + 1], flat[a * columns + 2]};
    rows.push_back(atom);
    if (atom.count == 0) continue;
    const Index end = Index{greater(atom.first, atom.first_table)} + atom.count;
    if (atom.count < 0 || atom.first < 0 || atom.first_table < 0 || end > INT32_MAX)
      fail("potentia::ProjectorPhases: atom ", a, " has the rows (", atom.count, ", ", atom.first, ", ",
           atom.first_table, "), which are out of range");
    occupied.push_back(atom);
    state_->table_rows = greater<Index>(state_->table_rows, atom.first_table + atom.count);
  }
  std::sort(occupied.begin(), occupied.end(), [](AtomRows a, AtomRows b) { return a.first < b.first; });
  for (const AtomRows& atom : occupied) {
    if (atom.first < state_->beta_rows) fail("potentia::ProjectorPhases: two atoms share row ", atom.first, " of beta");
    state_->beta_rows = atom.first + atom.count;
  }
  state_->atoms.assign(exec, rows);
}

template <class Exec>
template <class Real>
void ProjectorPhases<Exec>::run(const Exec& exec, ViewRef<Exec, const Kokkos::complex<Real>**> table,
                                ViewRef<Exec, const double**> gk, ViewRef<Exec, const double**> positions,
                                ViewRef<Exec, Kokkos::complex<Real>**> beta) const {
  using namespace detail;
  const char* function = "ProjectorPhases::apply";
  const Index size = length(*gk);
  require_shape(function, "gk", *gk, {size, 3});
  require_shape(function, "positions", *positions, {state_->atoms.size(), 3});
  require_shape(function, "table", *table, {detail::greater(state_->table_rows, length(*table)), size});
  require_shape(function, "beta", *beta, {detail::greater(state_->beta_rows, length(*beta)), size});
  apply_phases<Exec, Real>(exec, {*state_->atoms, *table, *gk, *positions, *beta, 0});
}

#define POTENTIA_PHASES_OF(Exec, Real)                                                                         \
  template void detail::apply_phases(const Exec&, const detail::PhaseArguments<Real>&);                        \
  template void ProjectorPhases<Exec>::run<Real>(const Exec&, ViewRef<Exec, const Kokkos::complex<Real>**>,    \
                                                 ViewRef<Exec, const double**>, ViewRef<Exec, const double**>, \
                                                 ViewRef<Exec, Kokkos::complex<Real>**>) const;
#define POTENTIA_PHASES(Exec)           \
  template class ProjectorPhases<Exec>; \
  POTENTIA_PHASES_OF(Exec, float)       \
  POTENTIA_PHASES_OF(Exec, double)
POTENTIA_FOR_EACH_SPACE(POTENTIA_PHASES)

}  // namespace potentia
