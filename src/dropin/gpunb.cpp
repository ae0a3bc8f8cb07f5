// The regular force, as NBODY6 and NBODY6++GPU call it.
#include <dropin/nbody6.hpp>

using namespace potentia;
using namespace potentia::dropin;

namespace {

/// The number of sources that the program announces is not needed: the workspace grows.
void open_library(int rank) {
  choose_gpu("gpunb_open_", rank);
  call_or_exit<RegularSources>("gpunb_open_", [](RegularSources& s, Arguments&) {
    s.is_open = true;
    s.profile = {};
  });
}

void regular_force(int ni, const double* h2, const double* dtr, const double* xi, const double* vi, double* acc,
                   double* jrk, double* pot, int lmax, int nnbmax, int* list, bool by_mass) {
  call_or_exit<RegularSources>("gpunb_regf_", [&](RegularSources& s, Arguments&) {
    const Kokkos::Timer timer;
    if (!s.were_sent) detail::fail("gpunb_send_ has not been called since gpunb_open_");
    if (nnbmax < 0) detail::fail("nnbmax is ", nnbmax);
    runtime::checked_size("pot", pot, {ni});
    const int room = std::min(nnbmax, lmax - 1);
    s.regular_field({ni, xi, vi, h2, dtr, by_mass, pot, acc, jrk, list, lmax, room});
    for (Index i = 0; i < ni; ++i) {
      pot[i] = 0 - pot[i];
      if (int& count = list[i * lmax]; count > room) count = -count;
    }
    ++s.profile.calls;
    s.profile.targets += ni;
    s.profile.pairs += static_cast<double>(ni * s.count());
    s.profile.force_seconds += timer.seconds();
  });
}

}  // namespace

extern "C" {

/// The workspace stays, since the programs open the library again.
void gpunb_close_() {
  call_or_exit<RegularSources>("gpunb_close_", [](RegularSources& s, Arguments&) { s.is_open = s.were_sent = false; });
}

void gpunb_send_(const int* nj, const double* m, const double* x, const double* v) {
  call_or_exit<RegularSources>("gpunb_send_", [&](RegularSources& s, Arguments&) {
    const Kokkos::Timer timer;
    if (!s.is_open) detail::fail("gpunb_open_ must come first");
    s.prepare(*nj, m, x, v, nullptr);
    s.were_sent = true;
    ++s.profile.sends;
    s.profile.send_seconds += timer.seconds();
  });
}

#if defined(POTENTIA_FOR_nbody6)
void gpunb_devinit_() { choose_gpu("gpunb_devinit_", 0); }

void gpunb_open_(const int* /*nmax*/) { open_library(0); }

void gpunb_regf_(const int* ni, const double* h2, const double* dtr, const double* xi, const double* vi, double* acc,
                 double* jrk, double* pot, const int* lmax, const int* nnbmax, int* list) {
  regular_force(*ni, h2, dtr, xi, vi, acc, jrk, pot, *lmax, *nnbmax, list, true);
}
#elif defined(POTENTIA_FOR_nbody6pp)
void gpunb_devinit_(const int* rank) { choose_gpu("gpunb_devinit_", *rank); }

void gpunb_open_(const int* /*nmax*/, const int* rank) { open_library(*rank); }

void gpunb_regf_(const int* ni, const double* h2, const double* dtr, const double* xi, const double* vi, double* acc,
                 double* jrk, double* pot, const int* lmax, const int* nnbmax, int* list, const int* m_flag) {
  regular_force(*ni, h2, dtr, xi, vi, acc, jrk, pot, *lmax, *nnbmax, list, *m_flag != 0);
}

/// Reports the work since the last report, in the columns of the originals, which count 60 operations for a pair.
void gpunb_profile_(const int* rank) {
  choose_gpu("gpunb_profile_", *rank);
  call_or_exit<RegularSources>("gpunb_profile_", [&](RegularSources& s, Arguments&) {
    const RegularSources::Profile p = std::exchange(s.profile, {});
    if (p.calls == 0) return;
    std::fprintf(stderr,
                 "[R.%d Potentia Reg.F ] Nsend %lld  Ngrav %lld  <Ni> %lld   send(s) %f grav(s) %f  Perf.(Gflops) %f\n",
                 *rank, p.sends, p.calls, p.targets / std::max(p.sends, 1LL), p.send_seconds, p.force_seconds,
                 60e-9 * p.pairs / std::max(p.force_seconds, 1e-9));
  });
}
#endif
}
