// The non-local operator, a chunk of atoms at a time: make beta, project, weight, and add back or differentiate.
#pragma once

#include <potentia/core/gemm.hpp>
#include <potentia/projectors/atom_set.hpp>
#include <potentia/projectors/chunks.hpp>
#include <potentia/projectors/division.hpp>

namespace potentia::detail::projectors {

template <class Exec, class Real>
struct ProjectorsState : AtomSet<Exec> {
  using Complex = Kokkos::complex<Real>;
  using Waves = Array<const Complex**>;
  using Bands = typename Projectors<Exec, Real>::Bands;
  using Base = AtomSet<Exec>;
  using Base::atom_count, Base::atom_of_row, Base::atoms, Base::first_rows, Base::options, Base::positions;
  using Base::reciprocal, Base::spins, Base::tables, Base::volume, Base::widest;

  SphereDivision<Exec, Real> division;
  Index size = 0;  // G-vectors
  Index origin = -1;
  bool holds_beta = false;  // whether the workspace starts with all of beta

  Buffer<Exec, double> gk{"potentia::projectors::gk"};
  Buffer<Exec, double> atom_stresses{"potentia::projectors::stress"};
  Buffer<Exec, Complex> value_table{"potentia::projectors::type_table"};
  Buffer<Exec, Complex> derivative_table{"potentia::projectors::derivative_table"};
  Buffer<Exec, Complex> workspace{"potentia::projectors::workspace"};
  Buffer<Exec, Complex> packed_psi{"potentia::projectors::packed_psi"};
  Buffer<Exec, Complex> packed_h_psi{"potentia::projectors::packed_h_psi"};
  Buffer<Exec, Complex> packed_s_psi{"potentia::projectors::packed_s_psi"};

  auto gk_rows() const { return gk.template as<double**>(size, 3); }

  /// The type table of the given kind. The values are kept; derivatives are cheap beside the products that use them.
  Waves table(const Exec& exec, TableKind wanted, bool rebuild = false) {
    const bool is_value = wanted.kind == TableKind::value;
    auto& buffer = is_value ? value_table : derivative_table;
    const Index rows = tables->rows.size();
    if (rebuild || !is_value)
      for_each("potentia::projectors::type_table", exec, rows * size,
               BuildTypeTable<Real>{*tables->rows, tables->radial.splines(), gk_rows(), reciprocal,
                                    4 * pi / std::sqrt(volume), wanted, buffer.resize(exec, rows * size)});
    return buffer.template as<Complex**>(rows, size);
  }

  Span<const AtomRows> atoms_of(const AtomChunk& chunk) const {
    return Span<const AtomRows>(atoms.data() + chunk.first_atom, chunk.atoms);
  }

  /// The chunk's rows of beta, for as many G-vectors from `first` on as it has columns.
  void generate(const Exec& exec, const Waves& types, const AtomChunk& chunk, Index first,
                const Array<Complex**>& beta) const {
    const ProfilingRegion region("potentia::projectors::beta");
    // A host is slow to touch fresh memory, so a caller who polls gets its beta a few atoms at a time.
    const bool polls = on_host<Exec> && options.poll;
    const Index count = length(beta, 1);
    const Index most_rows = polls ? (Index{1} << 22) * exec.concurrency() / greater<Index>(count, 1) : chunk.rows;
    for (Index atom = chunk.first_atom, end = atom + chunk.atoms; atom < end;) {
      AtomChunk part = next_chunk(first_rows, atom, most_rows);
      part.atoms = lesser(part.atoms, end - atom);
      apply_phases<Exec, Real>(
          exec, {atoms_of(part), slab_of(types, first, count), row_major(gk.data() + 3 * first, count, 3),
                 row_major(positions.data() + 3 * atom, part.atoms, 3), beta, chunk.first_row});
      atom += part.atoms;
      if (polls) wait_for(exec), options.poll();
    }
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
    if (const Index needed = shape.rows * (shape.slab + 2 * bands); needed > workspace.size()) {
      holds_beta = false;
      workspace.resize_exactly(exec, needed);
    }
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

  /// Makes a slab of beta, or of a derivative, at the start of the workspace, unless it is still there.
  void prepare_slab(const Exec& exec, TableKind wanted, const Waves& types, const Work& work, Index first,
                    const Array<Complex**>& beta) {
    const bool is_all_of_beta =
        wanted.kind == TableKind::value && work.rows == first_rows.back() && length(beta, 1) == size;
    if (is_all_of_beta && holds_beta) return;
    holds_beta = false;  // a poll may end the call halfway
    generate(exec, types, work, first, beta);
    holds_beta = is_all_of_beta;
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

  /// Calls product(first G-vector, count) on a slab's G-vectors: all at once or, if the caller polls, in parts of under
  /// a second.
  template <class Product>
  void in_parts(const Exec& exec, const Array<Complex**>& beta, Index bands, const Product& product) const {
    const Index count = length(beta, 1), per_g = greater<Index>(length(beta) * bands, 1);
    const Index multiplications = on_host<Exec> ? Index{1'000'000'000} * exec.concurrency() : 2'000'000'000'000;
    const Index part = options.poll ? greater<Index>(multiplications / per_g / 256, 1) * 256 : greater<Index>(count, 1);
    for (Index first = 0; first == 0 || first < count; first += part) {
      product(first, lesser(part, count - first));
      // A device waits only after a product that is long beside the wait.
      if (options.poll && (on_host<Exec> || count * per_g > multiplications / 1000)) wait_for(exec), options.poll();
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
    if (length(psi) % spins() != 0)
      fail("potentia::", function, ": psi has ", length(psi), " rows, but spinors have two for each band");
    return contiguous(exec, psi, packed_psi);
  }

  /// Fills the chunk's projections with <beta|psi>, for the wanted kind of beta.
  void project(const Exec& exec, TableKind wanted, const Work& work, const Waves& psi) {
    const ProfilingRegion region("potentia::projectors::beta_psi");
    const Index bands = length(psi);
    const Waves types = table(exec, wanted);
    for_each_slab(work, [&](Index first, const Array<Complex**>& beta) {
      const Waves part = slab_of(psi, first, length(beta, 1));
      prepare_slab(exec, wanted, types, work, first, beta);
      in_parts(exec, beta, bands, [&](Index from, Index count) {
        const Waves left = slab_of(beta, from, count), right = slab_of(part, from, count);
        if (options.gamma_half_sphere)
          multiply_adjoint(exec, columns<const Real>(left), columns<const Real>(right),
                           columns<Real>(work.projections, bands), first + from > 0);
        else
          multiply_adjoint(exec, columns<const Complex>(left), columns<const Complex>(right),
                           columns<Complex>(work.projections, bands), first + from > 0);
      });
      if (!options.gamma_half_sphere) return;
      for_each(
          "potentia::projectors::complete_sphere", exec, work.rows * bands,
          CompleteSphere<Real>{work.projections, beta, part, origin - first, Real(first + work.slab < size ? 1 : 2)});
    });
    const Index parts = options.gamma_half_sphere ? 1 : 2;
    if (division.sum) division.sum(exec, Span<Real>(work.projections.values.data(), parts * work.rows * bands));
  }

  void weight(const Exec& exec, const Work& work, Index waves, const AtomMatrices& d, const AtomMatrices& q = {},
              const Array<const double*>& eigenvalues = {}) {
    for_each("potentia::projectors::apply_matrices", exec, work.rows * waves,
             ApplyMatrices<Real>{work.projections, work.weighted, *atoms, *atom_of_row, work.first_row, spins(), d, q,
                                 eigenvalues});
  }

  /// Adds beta times the matrices times the chunk's projections to `sum`.
  void add_back(const Exec& exec, const Work& work, const AtomMatrices& matrices, const Array<Complex**>& sum) {
    const ProfilingRegion region("potentia::projectors::add_beta");
    weight(exec, work, length(sum), matrices);
    for_each_slab(work, [&](Index first, const Array<Complex**>& beta) {
      if (work.slab < size) generate(exec, table(exec, {}), work, first, beta);  // else it is still there
      in_parts(exec, beta, length(sum), [&](Index from, Index count) {
        const Array<Complex**> left = slab_of(beta, from, count), part = slab_of(sum, first + from, count);
        if (options.gamma_half_sphere)
          multiply_add(exec, columns<const Real>(left), columns<const Real>(work.weighted, length(sum)),
                       columns<Real>(part));
        else
          multiply_add(exec, columns<const Complex>(left), columns<const Complex>(work.weighted, length(sum)),
                       columns<Complex>(part));
      });
    });
  }

  /// An output that is shaped like psi, and must not be psi.
  void check_output(const char* function, const char* name, const Waves& output, const Waves& psi) const {
    require_shape(function, name, output, {length(psi), size});
    if (psi.size() > 0 && psi.data() == output.data())
      fail("potentia::", function, ": ", name, " must not be psi itself");
  }

  /// out[atom][i] = sign times the atom's part of the energy's derivative of kind i.
  void differentiate(const Exec& exec, const char* function, const Bands& bands, std::initializer_list<TableKind> kinds,
                     double sign, const Array<double**>& out) {
    const Waves psi = checked(exec, function, *bands.psi);
    require_shape(function, "occupations", *bands.occupations, {length(psi) / spins()});
    const AtomMatrices with_d = this->matrices(exec, function, this->d, bands.d);
    AtomMatrices with_q;
    if (bands.eigenvalues) {
      require_shape(function, "eigenvalues", *bands.eigenvalues, {length(psi) / spins()});
      with_q = this->matrices(exec, function, this->q, bands.q);
    } else if (bands.q) {
      fail("potentia::", function, ": q is given without eigenvalues");
    }
    for_each_chunk(exec, function, length(psi), [&](const Work& work) {
      project(exec, {}, work, psi);
      weight(exec, work, length(psi), with_d, with_q, *bands.eigenvalues);
      const Kokkos::pair<Index, Index> own(work.first_atom, work.first_atom + work.atoms);
      int column = 0;
      for (const TableKind& kind : kinds) {
        using Kernel = EnergyDerivative<Exec, Real>;
        project(exec, kind, work, psi);
        for_each_team<Kernel::threads>("potentia::projectors::energy_derivative", exec, work.atoms,
                                       Kernel{work.projections, work.weighted, atoms_of(work), work.first_row, spins(),
                                              *bands.occupations, sign, Kokkos::subview(out, own, column++)});
      }
    });
  }
};

}  // namespace potentia::detail::projectors
