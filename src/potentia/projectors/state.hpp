// The non-local operator, a chunk of atoms at a time: make beta, project, weight, and add back or differentiate.
#pragma once

#include <potentia/core/gemm.hpp>
#include <potentia/projectors/band_kernels.hpp>
#include <potentia/projectors/chunks.hpp>
#include <potentia/projectors/division.hpp>
#include <potentia/projectors/tables.hpp>

namespace potentia::detail::projectors {

template <class Exec, class Real>
struct ProjectorsState {
  using Complex = Kokkos::complex<Real>;
  using Waves = Array<const Complex**>;
  using Bands = typename Projectors<Exec, Real>::Bands;
  using Matrices = typename Projectors<Exec, Real>::Matrices;

  std::shared_ptr<const ProjectorTablesState<Exec>> tables;
  ProjectorOptions options;
  SphereDivision<Exec, Real> division;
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

  /// The chunk's rows of beta, for as many G-vectors from `first` on as it has columns.
  void generate(const Exec& exec, const Waves& types, const AtomChunk& chunk, Index first,
                const Array<Complex**>& beta) const {
    const Index count = length(beta, 1);
    apply_phases<Exec, Real>(
        exec, {atoms_of(chunk), slab_of(types, first, count), row_major(gk.data() + 3 * first, count, 3),
               row_major(positions.data() + 3 * chunk.first_atom, chunk.atoms, 3), beta, chunk.first_row});
  }

  template <class T>
  static Array<T**> slab_of(const Array<T**>& waves, Index first, Index count) {
    return Array<T**>(waves.data() + first, Kokkos::LayoutStride(waves.extent(0), waves.stride(0), count, 1));
  }

  void generate_all(const Exec& exec, const char* function, TableKind wanted, const Array<Complex**>& beta) {
    require_shape(function, "beta", beta, {first_rows.back(), size});
    for (const int axis : {wanted.mu, wanted.nu})
      if (axis < 0 || axis > 2) fail("potentia::", function, ": the axis is ", axis, ", expected 0, 1 or 2");
    generate(exec, table(exec, wanted), {0, atom_count(), 0, first_rows.back()}, 0, beta);
  }

  /// A chunk with its share of the workspace.
  struct Work : AtomChunk {
    Index slab;
    Projections<Real> projections, weighted;
  };

  template <class Body>
  void for_each_chunk(const Exec& exec, const char* function, Index bands, const Body& body) {
    const Index processors = on_host<Exec> ? 128 : greater<Index>(multiprocessors(exec), 32);
    ChunkShape shape =
        chunk_shape(options.workspace_bytes / Index{sizeof(Complex)}, first_rows.back(), size, bands, processors);
    if (shape.rows < widest)
      fail("potentia::", function, ": one atom needs a workspace of ",
           widest * (size + 2 * bands) * Index{sizeof(Complex)}, " bytes, but workspace_bytes is ",
           options.workspace_bytes);
    workspace.resize_exactly(exec, shape.rows * (shape.slab + 2 * bands));
    if (division.agree) shape.rows = division.agree(shape.rows, bands);
    for (Index first_atom = 0; first_atom < atom_count();) {
      const AtomChunk chunk = next_chunk(first_rows, first_atom, shape.rows);
      const auto part = [&](Index i) {
        Complex* start = workspace.data() + chunk.rows * (shape.slab + i * bands);
        return Projections<Real>{Span<Real>(reinterpret_cast<Real*>(start), 2 * chunk.rows * bands), chunk.rows,
                                 options.gamma_half_sphere};
      };
      body(Work{chunk, shape.slab, part(0), part(1)});
      first_atom += chunk.atoms;
    }
  }

  /// Calls body(first G-vector, beta) for each slab; once even if there are no G-vectors.
  template <class Body>
  void for_each_slab(const Work& work, const Body& body) const {
    Index first = 0;
    do {
      body(first, row_major(workspace.data(), work.rows, lesser(work.slab, size - first)));
      first += work.slab;
    } while (first < size);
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

  /// Fills the chunk's projections with <beta|psi>, for the wanted kind of beta.
  void project(const Exec& exec, TableKind wanted, const Work& work, const Waves& psi) {
    const Index bands = length(psi);
    const Waves types = table(exec, wanted);
    for_each_slab(work, [&](Index first, const Array<Complex**>& beta) {
      const Waves part = slab_of(psi, first, length(beta, 1));
      generate(exec, types, work, first, beta);
      if (!options.gamma_half_sphere)
        return multiply_adjoint(exec, columns<const Complex>(beta), columns<const Complex>(part),
                                columns<Complex>(work.projections, bands), first > 0);
      multiply_adjoint(exec, columns<const Real>(beta), columns<const Real>(part),
                       columns<Real>(work.projections, bands), first > 0);
      for_each(
          "potentia::projectors::complete_sphere", exec, work.rows * bands,
          CompleteSphere<Real>{work.projections, beta, part, origin - first, Real(first + work.slab < size ? 1 : 2)});
    });
    const Index parts = options.gamma_half_sphere ? 1 : 2;
    if (division.sum) division.sum(exec, Span<Real>(work.projections.values.data(), parts * work.rows * bands));
  }

  void project_and_weight(const Exec& exec, const Work& work, const Waves& psi, const AtomMatrices& d,
                          const AtomMatrices& q = {}, const Array<const double*>& eigenvalues = {}) {
    project(exec, {}, work, psi);
    for_each(
        "potentia::projectors::apply_matrices", exec, work.rows * length(psi),
        ApplyMatrices<Real>{work.projections, work.weighted, *atoms, *atom_of_row, work.first_row, d, q, eigenvalues});
  }

  template <class T>
  void add_back(const Exec& exec, const Work& work, const Array<Complex**>& h_psi) {
    for_each_slab(work, [&](Index first, const Array<Complex**>& beta) {
      if (work.slab < size) generate(exec, table(exec, {}), work, first, beta);  // else it is still there
      multiply_add(exec, columns<const T>(beta), columns<const T>(work.weighted, length(h_psi)),
                   columns<T>(slab_of(h_psi, first, length(beta, 1))));
    });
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

}  // namespace potentia::detail::projectors
