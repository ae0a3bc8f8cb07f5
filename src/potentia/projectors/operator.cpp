// The non-local operator, a chunk of atoms at a time: make beta, project, weight, and add back or differentiate.
#include <potentia/core/gemm.hpp>
#include <potentia/projectors/band_kernels.hpp>
#include <potentia/projectors/tables.hpp>

namespace potentia {
namespace detail {

struct AtomChunk {
  Index first_atom, atoms, first_row, rows;
};

template <class Exec, class Real>
struct ProjectorsState {
  using Complex = Kokkos::complex<Real>;
  using Waves = Array<const Complex**>;
  using Bands = typename Projectors<Exec, Real>::Bands;
  using Matrices = typename Projectors<Exec, Real>::Matrices;

  std::shared_ptr<const ProjectorTablesState<Exec>> tables;
  ProjectorOptions options;
  std::vector<int> species;
  std::vector<Index> first_rows{0};
  Index widest = 0;  // the most rows of one atom
  Index size = 0;    // G-vectors
  Index origin = -1;
  double volume = 0;
  Matrix reciprocal;

  Buffer<Exec, AtomRows> atoms{"potentia::projectors::atoms"};
  Buffer<Exec, int> atom_of_row{"potentia::projectors::atom_of_row"};
  Buffer<Exec, double> positions{"potentia::projectors::positions"};
  Buffer<Exec, double> gk{"potentia::projectors::gk"};
  Buffer<Exec, double> own_d{"potentia::projectors::d"};
  Buffer<Exec, double> own_q{"potentia::projectors::q"};
  Buffer<Exec, double> atom_stresses{"potentia::projectors::stress"};
  Buffer<Exec, Complex> value_table{"potentia::projectors::type_table"};
  Buffer<Exec, Complex> derivative_table{"potentia::projectors::derivative_table"};
  Buffer<Exec, Complex> workspace{"potentia::projectors::workspace"};
  Buffer<Exec, Complex> packed_psi{"potentia::projectors::packed_psi"};
  Buffer<Exec, Complex> packed_h_psi{"potentia::projectors::packed_h_psi"};

  Index atom_count() const { return atoms.size(); }
  auto gk_rows() const { return gk.template as<double**>(size, 3); }

  void set_atoms(const Exec& exec, const ProjectorAtoms& given) {
    if (!spans_space(given.cell)) fail("potentia::Projectors: the cell vectors must be finite and independent");
    if (given.species.size() != given.positions.size())
      fail("potentia::Projectors: ", given.species.size(), " species for ", given.positions.size(), " positions");
    volume = std::abs(determinant(given.cell));
    Mat3 vectors = dual(given.cell);
    for (Vec3& vector : vectors) vector = scaled(vector, 2 * pi);
    reciprocal = Matrix(vectors);
    species = given.species;

    std::vector<AtomRows> rows;
    std::vector<int> owners;
    std::vector<double> flat;
    for (std::size_t a = 0; a < species.size(); ++a) {
      if (species[a] < 0 || species[a] >= static_cast<int>(tables->species.size()))
        fail("potentia::Projectors: atom ", a, " has species ", species[a], ", but there are ", tables->species.size());
      if (!(norm(given.positions[a]) <= 1e6))
        fail("potentia::Projectors: the position of atom ", a, " must be finite and within 1e6 cells");
      const SpeciesRows& type = tables->species[species[a]];
      rows.push_back({type.count, static_cast<int>(first_rows.back()), type.first});
      first_rows.push_back(first_rows.back() + type.count);
      widest = greater<Index>(widest, type.count);
      owners.insert(owners.end(), type.count, static_cast<int>(a));
      flat.insert(flat.end(), given.positions[a].begin(), given.positions[a].end());
    }
    atoms.assign(exec, rows);
    atom_of_row.assign(exec, owners);
    positions.assign(exec, flat);
  }

  auto species_matrices(const Exec& exec, Buffer<Exec, double>& cache, std::vector<double> SpeciesRows::*which) {
    const Index total = atom_count() * widest * widest;
    if (cache.size() != total) {
      std::vector<double> values(total, 0.0);
      for (Index a = 0; a < atom_count(); ++a) {
        const SpeciesRows& type = tables->species[species[a]];
        for (Index i = 0; i < Index{type.count} * type.count; ++i)
          values[(a * widest + i / type.count) * widest + i % type.count] = (type.*which)[i];
      }
      cache.assign(exec, values);
    }
    return cache.template as<double***>(atom_count(), widest, widest);
  }

  AtomMatrices checked(const char* function, const char* name, const Matrices& given) const {
    require_shape(function, name, *given,
                  {atom_count(), greater(widest, length(*given, 1)), greater(widest, length(*given, 2))});
    if (options.gamma_half_sphere && !(*given).is_narrow)
      fail("potentia::", function, ": on a half sphere ", name, " must be real");
    return *given;
  }

  /// The type table of the given kind. The values are kept; derivatives are cheap beside the products that use them.
  Waves table(const Exec& exec, TableKind wanted, bool rebuild = false) {
    const bool is_value = wanted.kind == TableKind::value;
    auto& buffer = is_value ? value_table : derivative_table;
    const Index rows = tables->rows.size();
    if (rebuild || !is_value)
      for_each("potentia::projectors::type_table", exec, rows * size,
               BuildTypeTable<Real>{*tables->rows, *tables->q, tables->coefficients(), gk_rows(), reciprocal,
                                    4 * pi / std::sqrt(volume), wanted, buffer.resize(exec, rows * size)});
    return buffer.template as<Complex**>(rows, size);
  }

  Span<const AtomRows> atoms_of(const AtomChunk& chunk) const {
    return Span<const AtomRows>(atoms.data() + chunk.first_atom, chunk.atoms);
  }

  void generate(const Exec& exec, TableKind wanted, const AtomChunk& chunk, const Array<Complex**>& beta) {
    apply_phases<Exec, Real>(exec, {atoms_of(chunk), table(exec, wanted), gk_rows(),
                                    row_major<const double>(positions.data() + 3 * chunk.first_atom, chunk.atoms, 3),
                                    beta, chunk.first_row});
  }

  void generate_all(const Exec& exec, const char* function, TableKind wanted, const Array<Complex**>& beta) {
    require_shape(function, "beta", beta, {first_rows.back(), size});
    for (const int axis : {wanted.mu, wanted.nu})
      if (axis < 0 || axis > 2) fail("potentia::", function, ": the axis is ", axis, ", expected 0, 1 or 2");
    generate(exec, wanted, {0, atom_count(), 0, first_rows.back()}, beta);
  }

  /// The chunk from `first_atom` on. Matrix products work in tiles, so of the sizes near the largest it takes the one
  /// that wastes the least of its last tile.
  AtomChunk next_chunk(Index first_atom, Index most_rows) const {
    constexpr Index tile = 64;
    AtomChunk best{};
    double best_fill = -1;
    for (Index end = first_atom + 1; end <= atom_count(); ++end) {
      const Index rows = first_rows[end] - first_rows[first_atom];
      if (rows > most_rows) break;
      double fill = static_cast<double>(rows) / static_cast<double>(greater<Index>(ceil_div(rows, tile), 1) * tile);
      if (4 * rows < 3 * most_rows) fill = 0;
      if (fill >= best_fill || end == atom_count()) {
        best = {first_atom, end - first_atom, first_rows[first_atom], rows};
        best_fill = fill;
      }
    }
    return best;
  }

  /// A chunk with its share of the workspace.
  struct Work : AtomChunk {
    Array<Complex**> beta;
    Projections<Real> projections, weighted;
  };

  template <class Body>
  void for_each_chunk(const Exec& exec, const char* function, Index bands, const Body& body) {
    const Index per_row = greater<Index>(size + 2 * bands, 1);
    const Index bytes_per_row = per_row * Index{sizeof(Complex)};
    const Index most_rows = lesser(options.workspace_bytes / bytes_per_row, first_rows.back());
    if (most_rows < widest)
      fail("potentia::", function, ": one atom needs a workspace of ", widest * bytes_per_row,
           " bytes, but workspace_bytes is ", options.workspace_bytes);
    workspace.resize(exec, most_rows * per_row);
    for (Index first_atom = 0; first_atom < atom_count();) {
      const AtomChunk chunk = next_chunk(first_atom, most_rows);
      const auto part = [&](Index i) {
        Complex* start = workspace.data() + chunk.rows * (size + i * bands);
        return Projections<Real>{Span<Real>(reinterpret_cast<Real*>(start), 2 * chunk.rows * bands), chunk.rows,
                                 options.gamma_half_sphere};
      };
      body(Work{chunk, row_major(workspace.data(), chunk.rows, size), part(0), part(1)});
      first_atom += chunk.atoms;
    }
  }

  /// The wave functions as the columns of a matrix of T, which is Complex or, with twice the rows, Real.
  template <class T, class View>
  static Columns<T> columns(const View& waves) {
    constexpr Index parts = sizeof(Complex) / sizeof(T);
    const Index leading = length(waves) > 1 ? static_cast<Index>(waves.stride(0)) : length(waves, 1);
    return {reinterpret_cast<T*>(waves.data()), parts * length(waves, 1), length(waves), parts * leading};
  }
  template <class T>
  static Columns<T> columns(const Projections<Real>& matrix, Index bands) {
    return {reinterpret_cast<T*>(matrix.values.data()), matrix.rows, bands, matrix.rows};
  }

  static void copy(const Exec& exec, const Waves& from, const Array<Complex**>& to) {
    for_each("potentia::projectors::copy_bands", exec, static_cast<Index>(to.size()), CopyBands<Complex>{from, to});
  }

  /// The caller's own memory if BLAS can use it, else a copy.
  template <class T>
  Array<T**> contiguous(const Exec& exec, const Array<T**>& waves, Buffer<Exec, Complex>& buffer) const {
    const Index bands = length(waves);
    if (waves.stride(1) == 1 && (bands == 1 || static_cast<Index>(waves.stride(0)) >= size)) return waves;
    const auto packed = row_major(buffer.resize(exec, bands * size).data(), bands, size);
    copy(exec, waves, packed);
    return packed;
  }

  Waves checked(const Exec& exec, const char* function, const Waves& psi) {
    require_shape(function, "psi", psi, {length(psi), size});
    return contiguous(exec, psi, packed_psi);
  }

  /// Fills the chunk's beta with the wanted kind, and its projections with <beta|psi>.
  void project(const Exec& exec, TableKind wanted, const Work& work, const Waves& psi) {
    const Index bands = length(psi);
    generate(exec, wanted, work, work.beta);
    if (!options.gamma_half_sphere) {
      multiply_adjoint(exec, columns<const Complex>(work.beta), columns<const Complex>(psi),
                       columns<Complex>(work.projections, bands));
      return;
    }
    multiply_adjoint(exec, columns<const Real>(work.beta), columns<const Real>(psi),
                     columns<Real>(work.projections, bands));
    for_each("potentia::projectors::complete_sphere", exec, work.rows * bands,
             CompleteSphere<Real>{work.projections, work.beta, psi, origin});
  }

  void project_and_weight(const Exec& exec, const Work& work, const Waves& psi, const AtomMatrices& d,
                          const AtomMatrices& q = {}, const Array<const double*>& eigenvalues = {}) {
    project(exec, {}, work, psi);
    for_each(
        "potentia::projectors::apply_matrices", exec, work.rows * length(psi),
        ApplyMatrices<Real>{work.projections, work.weighted, *atoms, *atom_of_row, work.first_row, d, q, eigenvalues});
  }

  template <class T>
  static void add_back(const Exec& exec, const Work& work, const Array<Complex**>& h_psi) {
    multiply_add(exec, columns<const T>(work.beta), columns<const T>(work.weighted, length(h_psi)), columns<T>(h_psi));
  }

  /// out[atom][i] = sign times the atom's part of the energy's derivative of kind i.
  void differentiate(const Exec& exec, const char* function, const Bands& bands, std::initializer_list<TableKind> kinds,
                     double sign, const Array<double**>& out) {
    const Waves psi = checked(exec, function, *bands.psi);
    require_shape(function, "occupations", *bands.occupations, {length(psi)});
    const AtomMatrices d = checked(function, "d", bands.d ? bands.d : species_matrices(exec, own_d, &SpeciesRows::d));
    AtomMatrices q;
    if (bands.eigenvalues) {
      require_shape(function, "eigenvalues", *bands.eigenvalues, {length(psi)});
      q = checked(function, "q", bands.q ? bands.q : species_matrices(exec, own_q, &SpeciesRows::q));
    } else if (bands.q) {
      fail("potentia::", function, ": q is given without eigenvalues");
    }
    for_each_chunk(exec, function, length(psi), [&](const Work& work) {
      project_and_weight(exec, work, psi, d, q, *bands.eigenvalues);
      const Kokkos::pair<Index, Index> own(work.first_atom, work.first_atom + work.atoms);
      int column = 0;
      for (const TableKind& kind : kinds) {
        using Kernel = EnergyDerivative<Exec, Real>;
        project(exec, kind, work, psi);
        for_each_team<Kernel::threads>("potentia::projectors::energy_derivative", exec, work.atoms,
                                       Kernel{work.projections, work.weighted, atoms_of(work), work.first_row,
                                              *bands.occupations, sign, Kokkos::subview(out, own, column++)});
      }
    });
  }
};

}  // namespace detail

using detail::Index;
using detail::length;
using detail::TableKind;

template <class Exec, class Real>
Projectors<Exec, Real>::Projectors(const Exec& exec, const ProjectorTables<Exec>& tables, const ProjectorAtoms& atoms,
                                   const Vec3& k, detail::Ref<Exec, const int**> miller,
                                   const ProjectorOptions& options)
    : state_(std::in_place) {
  if (options.workspace_bytes < 0) detail::fail("potentia::Projectors: workspace_bytes is ", options.workspace_bytes);
  state_->tables = tables.state_;
  state_->options = options;
  state_->set_atoms(exec, atoms);
  set_k_point(exec, k, miller);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::set_k_point(const Exec& exec, const Vec3& k, ViewRef<Exec, const int**> miller) {
  using namespace detail;
  auto& s = *state_;
  const Index size = length(*miller);
  require_shape("Projectors", "miller", *miller, {size, 3});
  if (!is_finite(k)) fail("potentia::Projectors: k must be finite");
  if (s.options.gamma_half_sphere && k != Vec3{}) fail("potentia::Projectors: a half sphere needs k = 0");
  s.size = 0;  // until the G-vectors have passed
  const AddKPoint add{*miller,
                      {k[0], k[1], k[2]},
                      s.reciprocal,
                      s.tables->largest_q,
                      row_major(s.gk.resize(exec, 3 * size).data(), size, 3)};
  const auto survey = reduce<AddKPoint::Survey>("potentia::projectors::add_k", exec, size, add);
  if (survey.too_long.found())
    fail("potentia::Projectors: G-vector ", survey.too_long.row,
         " lies past the tables, which end at |G + k| = ", s.tables->largest_q);
  s.size = size;
  s.origin = survey.origin.found() ? survey.origin.row : -1;
  s.table(exec, {}, true);
}

template <class Exec, class Real>
std::int64_t Projectors<Exec, Real>::rows() const {
  return state_->first_rows.back();
}

template <class Exec, class Real>
const std::vector<std::int64_t>& Projectors<Exec, Real>::first_rows() const {
  return state_->first_rows;
}

template <class Exec, class Real>
auto Projectors<Exec, Real>::d_matrices(const Exec& exec) -> SpeciesMatrices {
  return state_->species_matrices(exec, state_->own_d, &detail::SpeciesRows::d);
}

template <class Exec, class Real>
auto Projectors<Exec, Real>::q_matrices(const Exec& exec) -> SpeciesMatrices {
  return state_->species_matrices(exec, state_->own_q, &detail::SpeciesRows::q);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::values(const Exec& exec, ViewRef<Exec, Complex**> beta) {
  state_->generate_all(exec, "Projectors::values", {}, *beta);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::gradient(const Exec& exec, int axis, ViewRef<Exec, Complex**> beta) {
  state_->generate_all(exec, "Projectors::gradient", {TableKind::gradient, axis}, *beta);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::strain_derivative(const Exec& exec, int mu, int nu, ViewRef<Exec, Complex**> beta) {
  state_->generate_all(exec, "Projectors::strain_derivative", {TableKind::strain, mu, nu}, *beta);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::project(const Exec& exec, ViewRef<Exec, const Complex**> psi,
                                     ViewRef<Exec, Complex**> beta_psi) {
  auto& s = *state_;
  const char* function = "Projectors::project";
  const Index bands = length(*psi);
  detail::require_shape(function, "beta_psi", *beta_psi, {bands, rows()});
  const auto waves = s.checked(exec, function, *psi);
  s.for_each_chunk(exec, function, bands, [&](const auto& work) {
    s.project(exec, {}, work, waves);
    detail::for_each("potentia::projectors::store", exec, work.rows * bands,
                     detail::StoreProjections<Real>{work.projections, work.first_row, *beta_psi});
  });
}

template <class Exec, class Real>
void Projectors<Exec, Real>::apply(const Exec& exec, ViewRef<Exec, const Complex**> psi, ViewRef<Exec, Complex**> h_psi,
                                   Matrices d) {
  auto& s = *state_;
  const char* function = "Projectors::apply";
  const auto waves = s.checked(exec, function, *psi);
  detail::require_shape(function, "h_psi", *h_psi, {length(waves), s.size});
  if (waves.size() == 0) return;
  if ((*psi).data() == (*h_psi).data()) detail::fail("potentia::", function, ": h_psi must not be psi itself");
  const auto matrices = s.checked(function, "d", d ? d : d_matrices(exec));
  const auto sum = s.contiguous(exec, *h_psi, s.packed_h_psi);
  s.for_each_chunk(exec, function, length(waves), [&](const auto& work) {
    s.project_and_weight(exec, work, waves, matrices);
    if (s.options.gamma_half_sphere)
      s.template add_back<Real>(exec, work, sum);
    else
      s.template add_back<Complex>(exec, work, sum);
  });
  if (sum.data() != (*h_psi).data()) s.copy(exec, sum, *h_psi);
}

template <class Exec, class Real>
void Projectors<Exec, Real>::forces(const Exec& exec, const Bands& bands, ViewRef<Exec, double**> forces) {
  constexpr auto by = TableKind::gradient;
  detail::require_shape("Projectors::forces", "forces", *forces, {state_->atom_count(), 3});
  state_->differentiate(exec, "Projectors::forces", bands, {{by, 0}, {by, 1}, {by, 2}}, -1, *forces);
}

template <class Exec, class Real>
Mat3 Projectors<Exec, Real>::stress(const Exec& exec, const Bands& bands) {
  constexpr auto by = TableKind::strain;
  auto& s = *state_;
  const auto per_atom = detail::row_major(s.atom_stresses.resize(exec, 9 * s.atom_count()).data(), s.atom_count(), 9);
  s.differentiate(
      exec, "Projectors::stress", bands,
      {{by, 0, 0}, {by, 0, 1}, {by, 0, 2}, {by, 1, 0}, {by, 1, 1}, {by, 1, 2}, {by, 2, 0}, {by, 2, 1}, {by, 2, 2}},
      1 / s.volume, per_atom);
  const std::vector<double> parts = s.atom_stresses.to_host(exec);
  Mat3 total{};
  for (std::size_t i = 0; i < parts.size(); ++i) total[i % 9 / 3][i % 3] += parts[i];
  return total;
}

#define POTENTIA_PROJECTORS(Exec)         \
  template class Projectors<Exec, float>; \
  template class Projectors<Exec, double>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_PROJECTORS)

}  // namespace potentia
