// gpupot, as McLuster, NBODY6 and NBODY6++GPU call it. The last two share a name, so each has a library of its own.
#include <dropin/nbody6.hpp>

#include <numeric>

using namespace potentia;
using namespace potentia::dropin;

namespace {

/// The callers of gpupot_ want sum m / r, which is the potential for G = -1.
struct Workspace : runtime::Resource {
  Gravity<Exec> gravity{{-1, 0, GravityPrecision::fast}};
  runtime::Staging staging;
  std::vector<double> rows;
  std::vector<int> targets;
  runtime::Pinned<double> potentials{"potentia::pinned"};
};

/// For fewer stars, a GPU gives their potentials sooner than it sorts them for the energy.
[[maybe_unused]] constexpr int fewest_worth_sorting = 4096;

/// Of the particles from `first` on, counted from 0.
[[maybe_unused]] void potentials(int rank, Index first, Index count, int n, const double* m, const double* x,
                                 double* pot) {
  choose_gpu("gpupot_", rank);
  call_or_exit<Workspace>("gpupot_", [&](Workspace& w, Arguments& a) {
    const Gravity<Exec>::Particles particles{a.in("m", m, n), a.in("x", x, n, 3)};
    if (count <= 0) return;
    if (first < 0 || first + count > n)
      detail::fail("the targets are ", first + 1, " to ", first + count, ", but there are ", n, " particles");
    if (count == n) return w.gravity.field(queue(), particles, {a.out("pot", pot, n)});
    w.targets.resize(count);
    std::iota(w.targets.begin(), w.targets.end(), static_cast<int>(first));
    w.gravity.field_on(queue(), particles, a.in("targets", w.targets.data(), count), {a.out("pot", pot, count)});
  });
}

}  // namespace

extern "C" {

#if defined(POTENTIA_FOR_mcluster)
void gpupot(int n, double** star, double* pot) {
  call_or_exit<Workspace>("gpupot", [&](Workspace& w, Arguments& a) {
    runtime::checked_size("pot", pot, {1});
    w.rows.resize(runtime::checked_size("star", star, {n, 4}));
    for (Index i = 0; i < n; ++i)
      std::copy_n(star[i], runtime::checked_size("a row of star", star[i], {4}), &w.rows[4 * i]);
    const auto rows = a.in("star", w.rows.data(), n, 4);
    const Gravity<Exec>::Particles particles{Kokkos::subview(rows, Kokkos::ALL, 0),
                                             Kokkos::subview(rows, Kokkos::ALL, Kokkos::make_pair(1, 4))};
    if (detail::on_host<Exec> || n >= fewest_worth_sorting) {
      *pot = 0 - w.gravity.energy(queue(), particles);
      return;
    }
    const double* const each = w.potentials.resize(queue(), n).data();
    w.gravity.field(queue(), particles, {w.potentials.as<double*>(n)});
    detail::wait_for(queue());
    *pot = 0;
    for (Index i = 0; i < n; ++i) *pot -= w.rows[4 * i] * each[i] / 2;
  });
}
#elif defined(POTENTIA_FOR_nbody6)
void gpupot_(const int* n, const double* m, const double* x, double* pot) { potentials(0, 0, *n, *n, m, x, pot); }
#elif defined(POTENTIA_FOR_nbody6pp)
void gpupot_(const int* rank, const int* istart, const int* ni, const int* n, const double* m, const double* x,
             double* pot) {
  potentials(*rank, Index{*istart} - 1, *ni, *n, m, x, pot);
}
#endif
}
