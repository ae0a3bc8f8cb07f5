// NBODY6++GPU's potentials at the stars that lose mass, with which it corrects its energy.
#include <dropin/nbody6.hpp>

using namespace potentia;
using namespace potentia::dropin;

namespace {

/// Gives pot(i) = sum of m / r at the source list(i) + ishift, counted from 1.
template <class Sent>
void listed_potentials(const char* function, int rank, int ni, int n, int ishift, const int* list, double* pot) {
  choose_gpu(function, rank);
  call_or_exit<Sent>(function, [&](Sent& s, Arguments& a) {
    if (n != s.count()) detail::fail("n is ", n, ", but ", s.count(), " particles were sent");
    std::vector<int> indices(runtime::checked_size("list", list, {ni}));
    for (int i = 0; i < ni; ++i) {
      const Index number = Index{list[i]} + ishift;
      if (number < 1 || number > n) detail::fail("list(", i + 1, ") + ishift is ", number, ", expected 1 to ", n);
      indices[i] = static_cast<int>(number - 1);
    }
    s.sources.field_on(queue(), a.in("list", indices.data(), ni), {a.out("pot", pot, ni)});
    a.finish();
    for (int i = 0; i < ni; ++i) pot[i] = 0 - pot[i];
  });
}

}  // namespace

extern "C" {

void gpupot_send_(const int* rank, const int* n, const double* m, const double* x) {
  choose_gpu("gpupot_send_", *rank);
  call_or_exit<SentSources>("gpupot_send_", [&](SentSources& s, Arguments&) { s.prepare(*n, m, x, nullptr, nullptr); });
}

/// Among the particles of gpupot_send_. Like the originals, both of these leave the lost masses out.
void gpupot_dm_(const int* rank, const int* ni, const int* n, const int* ishift, const int* list, const double* /*dm*/,
                double* pot) {
  listed_potentials<SentSources>("gpupot_dm_", *rank, *ni, *n, *ishift, list, pot);
}

/// Among the particles of gpunb_send_.
void gpupot_float_(const int* rank, const int* ni, const int* n, const int* ishift, const int* list,
                   const double* /*dm*/, double* pot) {
  listed_potentials<RegularSources>("gpupot_float_", *rank, *ni, *n, *ishift, list, pot);
}
}
