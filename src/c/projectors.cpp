#include <c/boundary.hpp>

#include <potentia/io.hpp>
#include <potentia/projectors.hpp>

#include <cstring>

using namespace potentia;
using namespace potentia::c;

namespace {

using Complex = Kokkos::complex<double>;

struct Species : Resource {
  ProjectorTables<Exec> tables;
  Species(const std::vector<Pseudopotential>& species, double cutoff) : tables(queue(), species, cutoff) {}
};

struct Operator : Resource {
  std::optional<Projectors<Exec>> inner;
  Index atoms = 0, width = 0, size = 0;
  Staging staging;

  auto waves(Arguments& a, const void* psi, Index bands) const {
    return a.in("psi", static_cast<const Complex*>(psi), bands, size);
  }
  Projectors<Exec>::Matrices matrices(Arguments& a, const char* name, const double* data) const {
    if (data == nullptr) return {};
    return a.in(name, data, atoms, width, width);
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

int potentia_species_read(potentia_species** species, int count, const char* const* paths, double cutoff) {
  return create(__func__, species, [&] {
    std::vector<Pseudopotential> read;
    for (const std::string& path : strings_of("paths", count, paths)) read.push_back(read_upf(path));
    return std::make_unique<Species>(read, cutoff);
  });
}

int potentia_projectors_create(potentia_projectors** projectors, potentia_species* species, const double cell[9],
                               int64_t atoms, const int* types, const double* positions, const double k[3],
                               int64_t size, const int* miller) {
  return create(__func__, projectors, [&] {
    runtime::checked_size("types", types, {atoms});
    ProjectorAtoms given{matrix_of("cell", cell), {types, types + atoms}, {}};
    for (Index a = 0; a < atoms; ++a) given.positions.push_back(vector_of("positions", positions + 3 * a));
    auto made = std::make_unique<Operator>();
    made->inner.emplace(queue(), object_of<Species>(species).tables, given, vector_of("k", k),
                        Arguments(made->staging).in("miller", miller, size, 3));
    made->atoms = atoms;
    made->width = detail::length(made->inner->d_matrices(queue()), 1);
    made->size = size;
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

int potentia_projectors_shape(potentia_projectors* projectors, int64_t* rows, int64_t* width) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments&) {
    if (rows != nullptr) *rows = p.inner->rows();
    if (width != nullptr) *width = p.width;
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

int potentia_projectors_values(potentia_projectors* projectors, void* beta) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    p.inner->values(queue(), a.out("beta", static_cast<Complex*>(beta), p.inner->rows(), p.size));
  });
}

int potentia_projectors_project(potentia_projectors* projectors, int64_t bands, const void* psi, void* beta_psi) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    p.inner->project(queue(), p.waves(a, psi, bands),
                     a.out("beta_psi", static_cast<Complex*>(beta_psi), bands, p.inner->rows()));
  });
}

int potentia_projectors_apply(potentia_projectors* projectors, int64_t bands, const void* psi, const double* d,
                              void* h_psi) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    if (psi == h_psi && psi != nullptr) fail("h_psi must not be psi itself");  // which a copy would hide
    p.inner->apply(queue(), p.waves(a, psi, bands), a.update("h_psi", static_cast<Complex*>(h_psi), bands, p.size),
                   p.matrices(a, "d", d));
  });
}

int potentia_projectors_forces(potentia_projectors* projectors, int64_t bands, const void* psi,
                               const double* occupations, const double* eigenvalues, const double* d, const double* q,
                               double* forces, double stress[9]) {
  return use<Operator>(__func__, projectors, [&](Operator& p, Arguments& a) {
    Projectors<Exec>::Bands given{p.waves(a, psi, bands),
                                  a.in("occupations", occupations, bands),
                                  {},
                                  p.matrices(a, "d", d),
                                  p.matrices(a, "q", q)};
    if (eigenvalues != nullptr) given.eigenvalues = a.in("eigenvalues", eigenvalues, bands);
    if (forces != nullptr) p.inner->forces(queue(), given, a.out("forces", forces, p.atoms, 3));
    if (stress != nullptr) std::memcpy(stress, p.inner->stress(queue(), given).data(), sizeof(Mat3));
  });
}
