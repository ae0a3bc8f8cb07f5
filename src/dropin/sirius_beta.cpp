// SIRIUS's create_beta_gk_gpu_float and create_beta_gk_gpu_double.
#include <dropin/dropin.hpp>

#include <potentia/projectors/direct.hpp>
#include <potentia/projectors/phases.hpp>

#include <algorithm>

namespace potentia::dropin {

using detail::greater;
using detail::projectors::AtomRows;

struct RowsInUse {
  Index beta = 0, table = 0;
  detail::FirstRow negative;
  KOKKOS_FUNCTION void merge(const RowsInUse& other) {
    beta = greater(beta, other.beta);
    table = greater(table, other.table);
    negative.merge(other.negative);
  }
};

struct ReadDescriptions {
  const int* descriptions;  // [atom][4]
  detail::Span<AtomRows> atoms;

  KOKKOS_FUNCTION void operator()(Index a, RowsInUse& rows) const {
    const AtomRows atom = atoms(a) = {descriptions[4 * a], descriptions[4 * a + 1], descriptions[4 * a + 2]};
    if (atom.count == 0) return;
    if ((atom.count | atom.first | atom.first_table) < 0) rows.negative.note(a);
    rows.beta = greater(rows.beta, Index{atom.first} + atom.count);
    rows.table = greater(rows.table, Index{atom.first_table} + atom.count);
  }
};

struct BetaWorkspace : runtime::Resource {
  detail::Buffer<Exec, AtomRows> atoms{"potentia::projectors::atoms"};
  runtime::Staging staging;
  // Of the last large call. They only pick the kernel, so a guess does for other G-vectors.
  int size = 0;
  double rows_per_atom = 0;
};

template <class Real>
void create_beta(const char* function, int atoms, int size, const int* descriptions, const void* table,
                 const double* gk, const double* positions, void* beta) {
  using Complex = Kokkos::complex<Real>;
  call_or_exit<BetaWorkspace>(function, [&](BetaWorkspace& w, Arguments& a) {
    const detail::projectors::DirectPhases<Real> direct{descriptions, static_cast<const Complex*>(table), gk,
                                                        positions,    static_cast<Complex*>(beta),        size};
    const double bytes = (size == w.size ? std::max(w.rows_per_atom, 2.0) : 24) * atoms * size * sizeof(Complex);
    if (atoms > 0 && size > 0 && bytes < 4e8 && are_on_the_gpu(descriptions, direct.table, gk, positions, direct.beta))
      return detail::for_each("potentia::projectors::direct", queue(), Index{atoms} * size, direct);
    const int* given = a.in("beta_desc", descriptions, atoms, 4).data();
    const auto rows = detail::reduce<RowsInUse>("potentia::projectors::read_descriptions", queue(), atoms,
                                                ReadDescriptions{given, w.atoms.resize(queue(), atoms)});
    if (rows.negative.found()) detail::fail("beta_desc has a negative count or offset for atom ", rows.negative.row);
    w.size = size;
    w.rows_per_atom = static_cast<double>(rows.beta) / std::max(atoms, 1);
    detail::projectors::apply_phases<Exec, Real>(
        queue(), {*w.atoms, a.in("beta_gk_t", direct.table, rows.table, size), a.in("gkvec", gk, size, 3),
                  a.in("atom_pos", positions, atoms, 3), a.update("beta_gk", direct.beta, rows.beta, size), 0});
  });
}

}  // namespace potentia::dropin

extern "C" void create_beta_gk_gpu_float(int atoms, int size, const int* descriptions, const void* table,
                                         const double* gk, const double* positions, void* beta) {
  potentia::dropin::create_beta<float>(__func__, atoms, size, descriptions, table, gk, positions, beta);
}

extern "C" void create_beta_gk_gpu_double(int atoms, int size, const int* descriptions, const void* table,
                                          const double* gk, const double* positions, void* beta) {
  potentia::dropin::create_beta<double>(__func__, atoms, size, descriptions, table, gk, positions, beta);
}
