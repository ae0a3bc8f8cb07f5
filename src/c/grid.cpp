#include <c/boundary.hpp>

#include <potentia/grid.hpp>

using namespace potentia;
using namespace potentia::c;

namespace {

struct GridOperator : Resource {
  using Value = Kokkos::complex<double>;
  GridHamiltonian<Exec> inner;
  std::array<Index, 3> n;
  Index atoms = 0, width = 0;
  Staging staging;

  GridOperator(const RealSpaceGrid& grid, const GridDomain& domain) : inner(queue(), grid, domain), n(domain.shape) {}

  /// Calls multiply(psi, out).
  template <class T, class Multiply>
  void with_bands(Arguments& a, Index bands, const void* psi, void* out, const Multiply& multiply) {
    const auto from = a.in("psi", static_cast<const T*>(psi), bands, n[0], n[1], n[2]);
    multiply(from, a.out("out", static_cast<T*>(out), bands, n[0], n[1], n[2]));
  }
};

bool is_complex_type(int type) {
  if (type != POTENTIA_DOUBLE && type != POTENTIA_COMPLEX_DOUBLE)
    fail("the type is ", type, ", expected POTENTIA_DOUBLE or POTENTIA_COMPLEX_DOUBLE");
  return type == POTENTIA_COMPLEX_DOUBLE;
}

std::array<Index, 3> counts_of(const char* name, const Index* counts) {
  return {required(name, counts), counts[1], counts[2]};
}

RealSpaceGrid grid_of(const Index* shape, const double* grid_vectors, const int* periodic, int radius, int directions,
                      const int* steps, const double* weights) {
  RealSpaceGrid grid{counts_of("shape", shape), matrix_of("grid_vectors", grid_vectors), {}, radius};
  for (int c = 0; c < 3; ++c) grid.periodic[c] = periodic != nullptr && periodic[c] != 0;
  runtime::checked_size("steps", steps, {directions});
  runtime::checked_size("weights", weights, {directions});
  for (Index d = 0; d < directions; ++d)
    grid.directions.push_back({{steps[3 * d], steps[3 * d + 1], steps[3 * d + 2]}, weights[d]});
  return grid;
}

void require_success(const char* name, int status) {
  if (status != 0) throw std::runtime_error(detail::concatenate("the function ", name, " returned ", status));
}

template <class Multiply>
int multiply_bands(const char* function, potentia_hamiltonian* handle, int type, Index bands, const void* psi,
                   void* out, const Multiply& multiply) {
  return use<GridOperator>(function, handle, [&](GridOperator& h, Arguments& a) {
    const auto run = [&](const auto& from, const auto& to) { multiply(h.inner, from, to); };
    if (is_complex_type(type))
      h.with_bands<GridOperator::Value>(a, bands, psi, out, run);
    else
      h.with_bands<double>(a, bands, psi, out, run);
  });
}

}  // namespace

int potentia_hamiltonian_create(potentia_hamiltonian** hamiltonian, const int64_t shape[3],
                                const double grid_vectors[9], const int periodic[3], int radius, int directions,
                                const int* steps, const double* weights) {
  return create(__func__, hamiltonian, [&] {
    const RealSpaceGrid grid = grid_of(shape, grid_vectors, periodic, radius, directions, steps, weights);
    return std::make_unique<GridOperator>(grid, GridDomain{{}, grid.shape});
  });
}

int potentia_hamiltonian_create_on_domain(potentia_hamiltonian** hamiltonian, const int64_t shape[3],
                                          const double grid_vectors[9], const int periodic[3], int radius,
                                          int directions, const int* steps, const double* weights,
                                          const int64_t begin[3], const int64_t own_shape[3],
                                          potentia_exchange exchange, potentia_sum sum, void* context) {
  return create(__func__, hamiltonian, [&] {
    GridDomain domain{counts_of("begin", begin), counts_of("own_shape", own_shape)};
    if (exchange != nullptr)
      domain.exchange = [exchange, context](const GridFaces& f) {
        require_success("exchange",
                        exchange(context, f.axis, f.count, f.to_lower, f.to_upper, f.from_lower, f.from_upper));
      };
    if (sum != nullptr)
      domain.sum = [sum, context](double* values, Index count) { require_success("sum", sum(context, count, values)); };
    return std::make_unique<GridOperator>(grid_of(shape, grid_vectors, periodic, radius, directions, steps, weights),
                                          domain);
  });
}

int potentia_hamiltonian_set_k_point(potentia_hamiltonian* hamiltonian, const double k[3]) {
  return use<GridOperator>(__func__, hamiltonian,
                           [&](GridOperator& h, Arguments&) { h.inner.set_k_point(vector_of("k", k)); });
}

int potentia_hamiltonian_set_kinetic_factor(potentia_hamiltonian* hamiltonian, double factor) {
  return use<GridOperator>(__func__, hamiltonian,
                           [&](GridOperator& h, Arguments&) { h.inner.set_kinetic_factor(factor); });
}

int potentia_hamiltonian_set_potential(potentia_hamiltonian* hamiltonian, int type, const void* potential) {
  return use<GridOperator>(__func__, hamiltonian, [&](GridOperator& h, Arguments& a) {
    const auto set = [&](const auto* values) {
      h.inner.set_potential(queue(), a.in("potential", values, h.n[0], h.n[1], h.n[2]));
    };
    if (potential == nullptr)
      h.inner.set_potential(queue());
    else if (is_complex_type(type))
      set(static_cast<const GridOperator::Value*>(potential));
    else
      set(static_cast<const double*>(potential));
  });
}

int potentia_hamiltonian_set_field(potentia_hamiltonian* hamiltonian, const double strength[3],
                                   const double origin[3]) {
  return use<GridOperator>(__func__, hamiltonian, [&](GridOperator& h, Arguments&) {
    h.inner.set_field(vector_of("strength", strength), origin != nullptr ? vector_of("origin", origin) : Vec3{});
  });
}

int potentia_hamiltonian_set_projectors(potentia_hamiltonian* hamiltonian, int64_t atoms, const int* projectors,
                                        const int64_t* counts, const int* points, const double* values) {
  return use<GridOperator>(__func__, hamiltonian, [&](GridOperator& h, Arguments&) {
    runtime::checked_size("projectors", projectors, {atoms});
    std::vector<ProjectorSphere> spheres(runtime::checked_size("counts", counts, {atoms}));
    const auto* next_point = reinterpret_cast<const std::array<int, 3>*>(points);
    Index width = 0;
    for (Index atom = 0; atom < atoms; ++atom) {
      const Index count = runtime::checked_size("points", points, {counts[atom]});
      const Index size = runtime::checked_size("values", values, {count, projectors[atom]});
      spheres[atom] = {projectors[atom], {next_point, next_point + count}, {values, values + size}};
      next_point += count;
      values += size;
      width = std::max<Index>(width, projectors[atom]);
    }
    h.inner.set_projectors(queue(), spheres);
    h.atoms = atoms;
    h.width = width;
  });
}

int potentia_hamiltonian_set_matrices(potentia_hamiltonian* hamiltonian, const double* dh, const double* d_overlap) {
  return use<GridOperator>(__func__, hamiltonian, [&](GridOperator& h, Arguments& a) {
    h.inner.set_matrices(queue(), a.in("dh", dh, h.atoms, h.width, h.width),
                         a.in("d_overlap", d_overlap, h.atoms, h.width, h.width));
  });
}

int potentia_hamiltonian_apply_h(potentia_hamiltonian* hamiltonian, int type, int64_t bands, const void* psi,
                                 void* out) {
  return multiply_bands(__func__, hamiltonian, type, bands, psi, out,
                        [](auto& h, const auto& from, const auto& to) { h.apply_h(queue(), from, to); });
}

int potentia_hamiltonian_apply_s(potentia_hamiltonian* hamiltonian, int type, int64_t bands, const void* psi,
                                 void* out) {
  return multiply_bands(__func__, hamiltonian, type, bands, psi, out,
                        [](auto& h, const auto& from, const auto& to) { h.apply_s(queue(), from, to); });
}

int potentia_hamiltonian_apply(potentia_hamiltonian* hamiltonian, double t, int64_t bands, const void* psi, void* out) {
  return use<GridOperator>(__func__, hamiltonian, [&](GridOperator& h, Arguments& a) {
    h.with_bands<GridOperator::Value>(a, bands, psi, out,
                                      [&](const auto& from, const auto& to) { h.inner.apply(queue(), t, from, to); });
  });
}

int potentia_hamiltonian_solve(potentia_hamiltonian* hamiltonian, double t, int64_t bands, void* x, const void* b,
                               double tolerance, int max_iterations, double eps, int* iterations) {
  return use<GridOperator>(__func__, hamiltonian, [&](GridOperator& h, Arguments& a) {
    if (x == b && bands > 0 && x != nullptr) fail("x and b are the same array");
    const auto solution = a.update("x", static_cast<GridOperator::Value*>(x), bands, h.n[0], h.n[1], h.n[2]);
    const auto right = a.in("b", static_cast<const GridOperator::Value*>(b), bands, h.n[0], h.n[1], h.n[2]);
    const int taken = h.inner.solve(queue(), t, solution, right, {tolerance, max_iterations, eps});
    if (iterations != nullptr) *iterations = taken;
  });
}
