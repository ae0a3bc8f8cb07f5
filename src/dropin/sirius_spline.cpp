// SIRIUS's spline_inner_product_gpu_v3. It passes its grid and list on every call, so plans are found by their hash.
#include <dropin/dropin.hpp>

#include <potentia/core/math.hpp>
#include <potentia/radial.hpp>
#include <potentia/radial/direct.hpp>

#include <algorithm>
#include <list>

namespace potentia::dropin {

using detail::bit_cast;
using detail::scramble;

struct Fingerprint {
  std::uint64_t hash[2] = {};
  int functions[2] = {};  // that the list needs of f and of g

  KOKKOS_FUNCTION void add(std::uint64_t place, std::uint64_t value) {
    const std::uint64_t mixed = scramble(scramble(place) ^ value);
    hash[0] += mixed;
    hash[1] += scramble(mixed + place);
  }
  KOKKOS_FUNCTION void merge(const Fingerprint& other) {
    for (int k = 0; k < 2; ++k)
      hash[k] += other.hash[k], functions[k] = detail::greater(functions[k], other.functions[k]);
  }
};

struct TakeFingerprint {
  const int* pairs;
  const double *x, *dx;
  Index count, segments;

  KOKKOS_FUNCTION void operator()(Index i, Fingerprint& print) const {
    if (i < segments)
      print.add(3 * i, bit_cast<std::uint64_t>(x[i])), print.add(3 * i + 1, bit_cast<std::uint64_t>(dx[i]));
    if (i >= count) return;
    const int pair[2] = {pairs[2 * i], pairs[2 * i + 1]};
    print.add(3 * i + 2, static_cast<std::uint64_t>(pair[0]) << 32 ^ static_cast<std::uint32_t>(pair[1]));
    for (int k = 0; k < 2; ++k)
      print.functions[k] = detail::greater(print.functions[k], detail::lesser(pair[k], INT32_MAX - 1) + 1);
  }
};

struct SplinePlans : runtime::Resource {
  static constexpr std::size_t most = 32;  // one for each atom type is enough
  struct Entry {
    Fingerprint print;
    InnerProducts<Exec> plan;
  };
  std::list<Entry> entries;  // the last used comes first
  runtime::Staging staging;

  template <class Make>
  InnerProducts<Exec>& find(const Fingerprint& print, const Make& make) {
    const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
      return entry.print.hash[0] == print.hash[0] && entry.print.hash[1] == print.hash[1];
    });
    if (found != entries.end())
      entries.splice(entries.begin(), entries, found);
    else
      entries.push_front({print, make()});
    if (entries.size() > most) entries.pop_back();
    return entries.front().plan;
  }
};

}  // namespace potentia::dropin

extern "C" void spline_inner_product_gpu_v3(const int* pairs, int count, int points, const double* x, const double* dx,
                                            const double* f, const double* g, double* result) {
  using namespace potentia;
  using namespace potentia::dropin;
  call_or_exit<SplinePlans>(__func__, [&](SplinePlans& plans, Arguments& a) {
    if (count == 0) return;
    if (points < 2) detail::fail("there are ", points, " points, expected two or more");
    if (count > 0 && Index{count} * points < 7000000 && are_on_the_gpu(pairs, x, dx, f, g, result))
      return detail::radial::integrate_directly(queue(), count, {pairs, x, dx, f, g, result, points});
    const auto list = a.in("the pair list", pairs, count, 2);
    const auto starts = a.in("x", x, points - 1), widths = a.in("dx", dx, points - 1);
    const auto print =
        detail::reduce<Fingerprint>("potentia::radial::fingerprint", queue(), std::max(count, points - 1),
                                    TakeFingerprint{list.data(), starts.data(), widths.data(), count, points - 1});
    InnerProducts<Exec>& plan = plans.find(print, [&] {
      const detail::radial::Segments segments{detail::to_host(queue(), starts), detail::to_host(queue(), widths)};
      return InnerProducts<Exec>(queue(), segments, list, 2, RadialMethod::automatic);
    });
    plan.listed(queue(), a.in("f", f, print.functions[0], 4, points), a.in("g", g, print.functions[1], 4, points),
                a.out("result", result, count));
  });
}
