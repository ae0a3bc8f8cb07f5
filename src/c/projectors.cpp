#include <c/plane_waves.hpp>

#include <optional>

using namespace potentia;
using namespace potentia::c;

namespace {

struct Operator : Resource {
  std::optional<Projectors<Exec>> inner;
  Index atoms = 0, width = 0, size = 0, spins = 1;
  Index leading = 0;  // 0 for none
  Staging staging;

  /// The rows of the wave functions and projections of that many bands.
  Index rows_of(Index bands) const {
    if (bands < 0 || bands > Index{1} << 48) fail("psi would have the extent ", bands);
    return spins * bands;
  }
  void check_leading(Index given) const {
    if (given != 0 && given < size) fail("there are ", size, " G-vectors, but the leading dimension is ", given);
  }
  Index stride() const {
    check_leading(leading);  // a new k-point may have more G-vectors
    return leading == 0 ? size : leading;
  }
  template <class View>
  auto without_padding(const View& padded) const {
    return Kokkos::subview(padded, Kokkos::ALL, Kokkos::pair<Index, Index>(0, size));
  }

  auto waves(Arguments& a, const void* psi, Index bands) const {
    return without_padding(a.in("psi", static_cast<const Complex*>(psi), rows_of(bands), stride()));
  }
  /// An output over G. One that is overwritten must still be read if it has padding, which stays as it is.
  auto output(Arguments& a, const char* name, void* data, Index rows, bool is_read) const {
    auto* values = static_cast<Complex*>(data);
    return without_padding(is_read || stride() > size ? a.update(name, values, rows, stride())
                                                      : a.out(name, values, rows, stride()));
  }

  Projectors<Exec>::Matrices matrices(Arguments& a, const char* name, int form, const void* data) const {
    if (form < POTENTIA_MATRICES_REAL || form > POTENTIA_MATRICES_SPIN_BLOCKS)
      fail("the matrices' form is ", form, ", expected one of POTENTIA_MATRICES_*");
    if (form == POTENTIA_MATRICES_SPIN_BLOCKS && spins == 1) fail("spin blocks need POTENTIA_SPINORS");
    if (data == nullptr) return {};
    if (form == POTENTIA_MATRICES_REAL) return a.in(name, static_cast<const double*>(data), atoms, width, width);
    const Index count = form == POTENTIA_MATRICES_SPIN_BLOCKS ? 4 * atoms : atoms;
    return a.in(name, static_cast<const Complex*>(data), count, width, width);
  }
};

}  // namespace

int potentia_gk_sphere(const double cell[9], const double k[3], double cutoff, int64_t capacity, int* miller,
                       int64_t* count) {
  return guard(__func__, [&] {
    const auto sphere = gk_sphere(matrix_of("cell", cell), vector_of("k", k), cutoff);
    required("count", count) = static_cast<Index>(sphere.size());
    if (miller == nullptr || sphere.empty()) return;
    if (capacity < *count) fail("there are ", *count, " G-vectors, but the capacity is ", capacity);
    std::memcpy(miller, sphere.data(), sphere.size() * sizeof(sphere[0]));
  });
}

int potentia_projectors_create_with(potentia_projectors** projectors, potentia_species* species, const double cell[9],
                                    int64_t atoms, const int* types, const double* positions, const double k[3],
                                    int64_t size, const int* miller, int flags, int64_t workspace_bytes) {
  return create(__func__, projectors, [&] {
    const ProjectorOptions options = options_of(flags, workspace_bytes);
    const ProjectorAtoms given = atoms_of(cell, atoms, types, positions);
    auto made = std::make_unique<Operator>();
    made->inner.emplace(queue(), object_of<SpeciesList>(species).tables, given, vector_of("k", k),
                        Arguments(made->staging).in("miller", miller, size, 3), options);
    made->atoms = atoms;
    made->width = detail::length(made->inner->d_matrices(queue()), 1);
    made->size = size;
    made->spins = options.spinors ? 2 : 1;
    return made;
  });
}

int potentia_projectors_set_k_point(potentia_projectors* projectors, const double k[3], int64_t size,
                                    const int* miller) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    p.inner->set_k_point(queue(), vector_of("k", k), a.in("miller", miller, size, 3));
    p.size = size;
  });
}

int potentia_projectors_set_positions(potentia_projectors* projectors, const double* positions) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments&) {
    p.inner->set_positions(queue(), positions_of(p.atoms, positions));
  });
}

int potentia_projectors_set_leading_dimension(potentia_projectors* projectors, int64_t leading) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments&) {
    p.check_leading(leading);
    p.leading = leading;
  });
}

int potentia_projectors_shape(potentia_projectors* projectors, int64_t* rows, int64_t* width) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments&) {
    if (rows != nullptr) *rows = p.inner->rows();
    if (width != nullptr) *width = p.width;
  });
}

int potentia_projectors_row_labels(potentia_projectors* projectors, int* labels) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments&) {
    runtime::checked_size("labels", labels, {p.inner->rows()});
    for (const RowLabel& row : p.inner->row_labels())
      for (const int value : {row.atom, row.projector, row.l, row.m}) *labels++ = value;
  });
}

int potentia_projectors_matrices(potentia_projectors* projectors, double* d, double* q) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    if (d != nullptr)
      Kokkos::deep_copy(queue(), a.out("d", d, p.atoms, p.width, p.width), p.inner->d_matrices(queue()));
    if (q != nullptr)
      Kokkos::deep_copy(queue(), a.out("q", q, p.atoms, p.width, p.width), p.inner->q_matrices(queue()));
  });
}

int potentia_projectors_spin_blocks(potentia_projectors* projectors, int components, const double* d, void* blocks) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    p.inner->spin_blocks(queue(), a.in("d", d, Index{components}, p.atoms, p.width, p.width),
                         a.out("blocks", static_cast<Complex*>(blocks), 4 * p.atoms, p.width, p.width));
  });
}

int potentia_projectors_values(potentia_projectors* projectors, void* beta) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    p.inner->values(queue(), p.output(a, "beta", beta, p.inner->rows(), false));
  });
}

int potentia_projectors_project(potentia_projectors* projectors, int64_t bands, const void* psi, void* beta_psi) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    p.inner->project(queue(), p.waves(a, psi, bands),
                     a.out("beta_psi", static_cast<Complex*>(beta_psi), p.rows_of(bands), p.inner->rows()));
  });
}

int potentia_projectors_density_matrix(potentia_projectors* projectors, int64_t bands, const void* psi,
                                       const double* occupations, double* rho) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    p.inner->density_matrix(queue(), p.waves(a, psi, bands), a.in("occupations", occupations, bands),
                            a.update("rho", rho, p.spins * p.spins, p.atoms, p.width, p.width));
  });
}

int potentia_projectors_apply_h_and_s(potentia_projectors* projectors, int64_t bands, const void* psi, int form,
                                      const void* d, const void* q, void* h_psi, void* s_psi) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    // Copies of the arrays would hide these.
    if (psi != nullptr && psi == h_psi) fail("h_psi must not be psi itself");
    if (s_psi != nullptr && (s_psi == psi || s_psi == h_psi)) fail("s_psi must not be psi or h_psi itself");
    const auto given = p.waves(a, psi, bands);
    const auto with_d = p.matrices(a, "d", form, d), with_q = p.matrices(a, "q", form, q);
    const Index rows = p.rows_of(bands);
    if (s_psi == nullptr) return p.inner->apply(queue(), given, p.output(a, "h_psi", h_psi, rows, true), with_d);
    const auto overlap = p.output(a, "s_psi", s_psi, rows, false);
    if (h_psi != nullptr)
      return p.inner->apply_h_and_s(queue(), given, p.output(a, "h_psi", h_psi, rows, true), overlap, with_d, with_q);
    Kokkos::deep_copy(queue(), overlap, given);
    p.inner->apply(queue(), given, overlap, with_q ? with_q : p.inner->q_matrices(queue()));
  });
}

int potentia_projectors_forces_with(potentia_projectors* projectors, int64_t bands, const void* psi,
                                    const double* occupations, const double* eigenvalues, int form, const void* d,
                                    const void* q, double* forces, double stress[9]) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    Projectors<Exec>::Bands given{p.waves(a, psi, bands),
                                  a.in("occupations", occupations, bands),
                                  {},
                                  p.matrices(a, "d", form, d),
                                  p.matrices(a, "q", form, q)};
    if (eigenvalues != nullptr) given.eigenvalues = a.in("eigenvalues", eigenvalues, bands);
    if (forces != nullptr) p.inner->forces(queue(), given, a.out("forces", forces, p.atoms, 3));
    if (stress != nullptr) store(p.inner->stress(queue(), given), stress);
  });
}
