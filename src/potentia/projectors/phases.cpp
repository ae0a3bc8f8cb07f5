// beta = type table x phase. The work goes in blocks of G-vectors. Atoms run fastest, so that a
// block's part of the table stays in the cache, and memory sees only the stores.
#include <potentia/projectors/phases.hpp>

#include <potentia/core/buffer.hpp>
#include <potentia/projectors.hpp>
#include <potentia/projectors/host_phases.hpp>

#include <algorithm>

namespace potentia {
namespace detail::projectors {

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

/// Rows of an odd length start anywhere in a cache line. So each row's block is moved back to the start of a line,
/// and the phases wait in scratch for whichever thread needs them. Every store is then 16 bytes of a whole line.
/// Reading the table once per store would saturate the L2 cache, so a team takes several atoms row by row, and those
/// of one type find the row in L1.
template <class Exec, class Real>
struct DevicePhases : PhaseKernel<Real> {
  using Complex = Kokkos::complex<Real>;
  static constexpr int threads = 256;
  static constexpr int group = 4;
  static constexpr int width = 16 / sizeof(Complex);
  static constexpr int line = 128 / sizeof(Complex);
  static constexpr int block = threads * width - line;
  int run;  // blocks of G-vectors that neighbouring teams take, before the next atoms

  struct alignas(16) Rows {  // of one atom, at the start of the block
    const Complex* from;
    Complex* to;
  };
  struct Scratch {
    Packet<Real, 2> phases[group][block + line];
    Rows rows[group];
  };

  /// Row r of each atom that has one, within [first, end). All loads come before the first store.
  KOKKOS_FORCEINLINE_FUNCTION void store_row(const Scratch& scratch, const int (&counts)[group], int r, int thread,
                                             int first, int end) const {
    const Index from_offset = r * this->table.stride(0), to_offset = r * this->beta.stride(0);
    Complex* to[group];
    int at[group];
    Complex values[group][width];
    POTENTIA_UNROLL(4)
    for (int a = 0; a < group; ++a) {
      const Rows rows = scratch.rows[a];
      const int past_line =
          static_cast<int>(reinterpret_cast<std::uintptr_t>(rows.to + to_offset) / sizeof(Complex) % line);
      at[a] = r < counts[a] ? line - past_line + width * thread : end;
      to[a] = rows.to + to_offset + at[a];
      for (int k = 0; k < width; ++k)
        if (at[a] + k >= first && at[a] + k < end) values[a][k] = (rows.from + from_offset)[at[a] + k];
    }
    POTENTIA_UNROLL(4)
    for (int a = 0; a < group; ++a) {
      const auto product = [&](int k) {
        const Packet<Real, 2> phase = scratch.phases[a][at[a] + k];
        return values[a][k] * Complex(phase[0], phase[1]);
      };
      if (at[a] >= first && at[a] + width <= end) {
        Packet<Real, 2 * width> packet;
        for (int k = 0; k < width; ++k) packet[2 * k] = product(k).real(), packet[2 * k + 1] = product(k).imag();
        *reinterpret_cast<Packet<Real, 2 * width>*>(to[a]) = packet;
      } else if (width > 1) {
        for (int k = 0; k < width; ++k)
          if (at[a] + k >= first && at[a] + k < end) to[a][k] = product(k);
      }
    }
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const int atoms = static_cast<int>(length(this->atoms));
    const int groups = (atoms + group - 1) / group;
    const int rank = team.league_rank();
    const int first_atom = rank / run % groups * group;
    const Index begin = Index{rank / run / groups * run + rank % run} * block - line;
    if (begin >= length(this->gk)) return;
    const int thread = team.team_rank();

    Scratch& scratch = team_scratch<Scratch>(team);
    if (thread < group) {
      const AtomRows rows = this->atoms(lesser(first_atom + thread, atoms - 1));
      scratch.rows[thread] = {this->table.data() + rows.first_table * this->table.stride(0) + begin,
                              this->beta.data() + (rows.first - this->row_shift) * this->beta.stride(0) + begin};
    }
    int counts[group], most_rows = 0;
    Packet<Real, 2> phases[group][width];
    POTENTIA_UNROLL(4)
    for (int a = 0; a < group; ++a) {
      const int atom = lesser(first_atom + a, atoms - 1);
      counts[a] = first_atom + a < atoms ? this->atoms(atom).count : 0;
      most_rows = greater(most_rows, counts[a]);
      for (int k = 0; k < width; ++k)
        this->phase(atom, lesser(greater<Index>(begin + thread + Index{k} * threads, 0), length(this->gk) - 1),
                    phases[a][k][0], phases[a][k][1]);
    }
    POTENTIA_UNROLL(4)
    for (int a = 0; a < group; ++a)
      for (int k = 0; k < width; ++k) scratch.phases[a][thread + k * threads] = phases[a][k];
    team.team_barrier();
    if (width * thread >= block) return;

    const int end = static_cast<int>(lesser<Index>(length(this->gk) - begin, block + line));
    for (int r = 0; r < most_rows; ++r) store_row(scratch, counts, r, thread, begin < 0 ? line : 0, end);
  }
};

template <class Exec, class Real>
void apply_phases(const Exec& exec, const PhaseArguments<Real>& arguments) {
  const char* label = "potentia::projectors::phases";
  const Index atoms = length(arguments.atoms);
  const Index size = length(arguments.gk);
  if (arguments.table.size() == 0 || arguments.beta.size() == 0) return;
  if (arguments.table.stride(1) != 1 || arguments.beta.stride(1) != 1) {
    for_each(label, exec, atoms * size, StridedPhases<Real>{{arguments}});
  } else if constexpr (vector_form<Exec>) {
    constexpr std::size_t fits_the_caches = std::size_t{32} << 20;
    const HostPhases<Real, false> cached{arguments};
    // Kokkos may be built with complex numbers that are aligned only to their parts. Those never start a cache line.
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(arguments.beta.data()) % (2 * sizeof(Real)) == 0;
    if (is_aligned && arguments.beta.size() * sizeof(Kokkos::complex<Real>) > fits_the_caches)
      for_each(label, exec, cached.items(), HostPhases<Real, true>{arguments});
    else
      for_each(label, exec, cached.items(), cached);
  } else {
    using Kernel = DevicePhases<Exec, Real>;
    // With few rows an atom, the stores are faster in long stretches; with many, the table's reuse matters more.
    const int run = length(arguments.beta) <= 8 * atoms ? 32 : 1;
    const Index teams =
        ceil_div(atoms, Kernel::group) * ceil_div(size + Kernel::line, Index{Kernel::block} * run) * run;
    for_each_team<Kernel::threads, 1, sizeof(Real) == 8 ? 4 : 3>(label, exec, teams, Kernel{{arguments}, run},
                                                                 scratch_bytes<typename Kernel::Scratch>);
  }
}

template <class Exec>
struct ProjectorLayoutState {
  Buffer<Exec, AtomRows> atoms{"potentia::projectors::atoms"};
  Index beta_rows = 0, table_rows = 0;
};

}  // namespace detail::projectors

template <class Exec>
ProjectorPhases<Exec>::ProjectorPhases(const Exec& exec, detail::Ref<Exec, const int**> atoms) : state_(std::in_place) {
  const detail::ProfilingRegion region("potentia::ProjectorPhases");
  using namespace detail;
  using namespace detail::projectors;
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
  const detail::ProfilingRegion region("potentia::ProjectorPhases::apply");
  using namespace detail;
  using namespace detail::projectors;
  const char* function = "ProjectorPhases::apply";
  const Index size = length(*gk);
  require_shape(function, "gk", *gk, {size, 3});
  require_shape(function, "positions", *positions, {state_->atoms.size(), 3});
  require_shape(function, "table", *table, {detail::greater(state_->table_rows, length(*table)), size});
  require_shape(function, "beta", *beta, {detail::greater(state_->beta_rows, length(*beta)), size});
  apply_phases<Exec, Real>(exec, {*state_->atoms, *table, *gk, *positions, *beta, 0});
}

#define POTENTIA_PHASES_OF(Exec, Real)                                                                          \
  template void detail::projectors::apply_phases(const Exec&, const detail::projectors::PhaseArguments<Real>&); \
  template void ProjectorPhases<Exec>::run<Real>(const Exec&, ViewRef<Exec, const Kokkos::complex<Real>**>,     \
                                                 ViewRef<Exec, const double**>, ViewRef<Exec, const double**>,  \
                                                 ViewRef<Exec, Kokkos::complex<Real>**>) const;
#define POTENTIA_PHASES(Exec)           \
  template class ProjectorPhases<Exec>; \
  POTENTIA_PHASES_OF(Exec, float)       \
  POTENTIA_PHASES_OF(Exec, double)
POTENTIA_FOR_EACH_SPACE(POTENTIA_PHASES)

}  // namespace potentia
