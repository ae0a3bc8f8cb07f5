// Integrals of f g r^2 pair by pair, for a list so short that a plan would take longer than it saves.
#pragma once

#include <potentia/core/launch.hpp>

namespace potentia::detail::radial {

template <class Exec>
struct DirectProducts {
  const int* pairs;
  const double *x, *dx, *f, *g;
  double* result;
  Index points;

  KOKKOS_FORCEINLINE_FUNCTION double segment(const double* first, const double* second, Index i) const {
    double product[9] = {};  // of t^0 ... t^8, after the weight (x + t)^2
    for (int a = 0; a < 4; ++a)
      for (int b = 0; b < 4; ++b) product[a + b] += first[a * points + i] * second[b * points + i];
    const double start = x[i], width = dx[i];
    double sum = 0;
    POTENTIA_UNROLL(9)
    for (int k = 8; k >= 0; --k) {
      const double weighted =
          (k > 1 ? product[k - 2] : 0) + start * ((k > 0 ? 2 * product[k - 1] : 0) + start * product[k]);
      sum = width * (sum + weighted * (1.0 / (k + 1)));
    }
    return sum;
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const int* pair = pairs + 2 * Index{team.league_rank()};
    if ((pair[0] | pair[1]) < 0) Kokkos::abort("potentia: the pair list has a negative index");
    const double *first = f + 4 * points * pair[0], *second = g + 4 * points * pair[1];
    double total = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, points - 1), [&](Index i, double& sum) { sum += segment(first, second, i); },
        total);
    if (team.team_rank() == 0) result[team.league_rank()] = total;
  }
};

/// A few pairs get wide teams, to shorten the wait; many get narrow ones, whose sums cost less.
template <class Exec>
void integrate_directly(const Exec& exec, Index count, const DirectProducts<Exec>& kernel) {
  const char* label = "potentia::radial::direct";
  if (count < 800)
    for_each_team<vector_form<Exec> ? 1 : 256>(label, exec, count, kernel);
  else
    for_each_team<vector_form<Exec> ? 1 : 64>(label, exec, count, kernel);
}

}  // namespace potentia::detail::radial
