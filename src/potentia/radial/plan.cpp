// Plans for lists of spline integrals: which side to fold, and which way to sum.
#include <potentia/radial.hpp>

#include <potentia/core/buffer.hpp>
#include <potentia/core/gemm.hpp>
#include <potentia/radial/host_products.hpp>

#include <algorithm>
#include <map>
#include <numeric>

namespace potentia {
namespace detail::radial {

/// [k][i]: the integral of t^k (x_i + t)^power over segment i.
inline std::vector<double> segment_moments(const Segments& segments, int power) {
  const std::vector<double>& x = segments.starts;
  const std::size_t n = x.size() + 1;
  std::vector<double> moments(7 * n, 0.0);
  for (std::size_t i = 0; i + 1 < n; ++i) {
    const double h = segments.widths[i];
    const double weights[3][3] = {{1, 0, 0}, {x[i], h, 0}, {x[i] * x[i], 2 * x[i] * h, h * h}};
    const double* w = weights[power];
    double scale = h;
    for (int k = 0; k < 7; ++k, scale *= h)
      moments[k * n + i] = scale * (w[0] / (k + 1) + w[1] / (k + 2) + w[2] / (k + 3));
  }
  return moments;
}

template <class Exec>
Segments segments_of(const char* caller, const Exec& exec, const RadialGrid<Exec>& grid) {
  const ProfilingRegion region(caller);
  Segments segments{to_host(exec, grid.points()), {}};
  for (std::size_t i = 1; i < segments.starts.size(); ++i)
    segments.widths.push_back(segments.starts[i] - segments.starts[i - 1]);
  segments.starts.pop_back();
  return segments;
}

/// The columns of a list of indices.
template <class Exec>
std::vector<std::vector<int>> read_list(const Exec& exec, const char* function, const char* name,
                                        const Array<const int**>& list, int width) {
  require_shape(function, name, list, {length(list), width});
  if (length(list) > INT32_MAX) fail("potentia::", function, ": ", name, " has more than ", INT32_MAX, " rows");
  const std::vector<int> flat = to_host(exec, list);
  std::vector<std::vector<int>> columns(width);
  for (std::size_t i = 0; i < flat.size(); ++i) {
    if (flat[i] < 0) fail("potentia::", function, ": ", name, "(", i / width, ", ", i % width, ") is ", flat[i]);
    columns[i % width].push_back(flat[i]);
  }
  return columns;
}

/// How many functions a list of indices needs.
inline Index reach(const std::vector<int>& indices) {
  return indices.empty() ? 0 : Index{*std::max_element(indices.begin(), indices.end())} + 1;
}

template <class View>
void require_cubics(const char* function, const char* name, const View& cubics, Index fewest, Index points) {
  const Index functions = length(cubics, int(View::rank) - 3);
  if constexpr (int(View::rank) == 3)
    require_shape(function, name, cubics, {functions, 4, points});
  else
    require_shape(function, name, cubics, {length(cubics), functions, 4, points});
  if (functions < fewest)
    fail("potentia::", function, ": ", name, " has ", functions, " functions, but the list uses index ", fewest - 1);
}

template <class Exec>
struct RadialPlanState {
  Index points;
  RadialMethod method = RadialMethod::matrix_product;
  bool has_list = false;
  bool holds_second = false;  // whether g, not f, is the folded side
  Index entries = 0, held_count = 0, streamed_count = 0;
  Index needed[2] = {0, 0};  // functions in each argument

  Buffer<Exec, double> moments{"potentia::radial::moments"};
  Buffer<Exec, Packet<int, 2>> function_pairs{"potentia::radial::function_pairs"};
  Buffer<Exec, PairGroup> groups{"potentia::radial::groups"};
  Buffer<Exec, int> tile_starts{"potentia::radial::tile_starts"};
  Buffer<Exec, int> partners{"potentia::radial::partners"};
  Buffer<Exec, int> places{"potentia::radial::places"};
  Buffer<Exec, Index> offsets{"potentia::radial::offsets"};
  Buffer<Exec, double> folded{"potentia::radial::folded"};
  Buffer<Exec, double> sums{"potentia::radial::sums"};
  Buffer<Exec, double> packed_first{"potentia::radial::packed"};
  Buffer<Exec, double> packed_second{"potentia::radial::packed"};

  RadialPlanState(const Exec& exec, const char* function, const Segments& segments, int power)
      : points(static_cast<Index>(segments.starts.size()) + 1) {
    if (power < 0 || power > 2) fail("potentia::", function, ": power is ", power, ", expected 0, 1 or 2");
    moments.assign(exec, segment_moments(segments, power));
  }

  /// A matrix product does all pairs, but each many times faster than a reduction does a listed one.
  void choose(RadialMethod wanted, Index listed, Index first_count, Index second_count) {
    constexpr double break_even = on_host<Exec> ? 0.3 : 0.04;
    const bool dense = static_cast<double>(listed) >= break_even * static_cast<double>(first_count * second_count);
    const RadialMethod by_density = dense ? RadialMethod::matrix_product : RadialMethod::team_reduction;
    method = wanted == RadialMethod::automatic ? by_density : wanted;
  }

  void set_list(const Exec& exec, const std::vector<int>& held, const std::vector<int>& streamed) {
    has_list = true;
    entries = static_cast<Index>(held.size());
    held_count = reach(held);
    streamed_count = reach(streamed);
    if (method == RadialMethod::matrix_product) {
      std::vector<Index> at(entries);
      for (Index e = 0; e < entries; ++e) at[e] = held[e] * streamed_count + streamed[e];
      offsets.assign(exec, at);
      return;
    }
    constexpr int largest_group = vector_form<Exec> ? 128 : 16;
    std::vector<int> order(entries), partner(entries);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return std::pair(held[a], streamed[a]) < std::pair(held[b], streamed[b]); });
    std::vector<PairGroup> runs;
    for (int e = 0; e < entries; ++e) {
      if (runs.empty() || runs.back().held != held[order[e]] || e - runs.back().begin == largest_group)
        runs.push_back({held[order[e]], e, e});
      ++runs.back().end;
      partner[e] = streamed[order[e]];
    }
    if (vector_form<Exec>) tile_starts.assign(exec, form_tiles(runs, partner));
    groups.assign(exec, runs);
    partners.assign(exec, partner);
    places.assign(exec, order);
  }

  /// The caller's own memory if it has no gaps, else a copy.
  Cubics contiguous(const Exec& exec, const Array<const double***>& cubics, Buffer<Exec, double>& copy) const {
    const auto size = static_cast<Index>(cubics.size());
    const auto stride = [&](int d) { return static_cast<Index>(cubics.stride(d)); };
    if (stride(2) == 1 && stride(1) == points && (stride(0) == 4 * points || length(cubics) == 1))
      return {Span<const double>(cubics.data(), size), points};
    for_each("potentia::radial::pack", exec, size, PackCubics{cubics, copy.resize(exec, size)});
    return {*copy, points};
  }

  /// All products, as sums[held][streamed].
  template <class Rows>
  void multiply_all(const Exec& exec, const Rows& rows, Index held, const Cubics& other, Index streamed) {
    const ProfilingRegion region("potentia::radial::matrix_product");
    using Store = StoreFolded<Exec, Rows>;
    const Index depth = 4 * points;
    for_each("potentia::radial::fold", exec, held * ceil_div(points, Store::run),
             Store{rows, folded.resize(exec, held * depth), points});
    sums.resize(exec, held * streamed);
    multiply_adjoint<Exec, double>(exec, {other.values.data(), depth, streamed, depth},
                                   {folded.data(), depth, held, depth}, {sums.data(), streamed, held, streamed});
  }

  template <class Rows>
  void integrate_list(const Exec& exec, const Rows& rows, const Cubics& other, const Array<double*>& result) {
    if (method == RadialMethod::matrix_product) {
      multiply_all(exec, rows, held_count, other, streamed_count);
      for_each("potentia::radial::pick", exec, entries, PickProducts{*sums, *offsets, result});
      return;
    }
    const ProfilingRegion region("potentia::radial::team_reduction");
    const char* label = "potentia::radial::block_products";
    if constexpr (vector_form<Exec>) {
      const Index blocks = ceil_div(points - 1, TileProducts<Rows>::points);
      for_each_uneven(
          label, exec, blocks * (tile_starts.size() - 1),
          TileProducts<Rows>{rows, other, *groups, *tile_starts, *partners, sums.resize(exec, blocks * entries)});
    } else {
      using Block = RadialBlock<Exec>;
      const Index blocks = ceil_div(points - 1, Block::points);
      for_each_team<Block::threads, Block::lanes>(
          label, exec, blocks * ceil_div(groups.size(), Block::threads),
          BlockProducts<Exec, Rows>{rows, other, *groups, *partners, sums.resize(exec, blocks * entries)});
    }
    for_each("potentia::radial::sum_blocks", exec, entries, SumBlocks{*sums, *places, result});
  }
};

}  // namespace detail::radial

template <class Exec>
InnerProducts<Exec>::InnerProducts(const Exec& exec, const RadialGrid<Exec>& grid, int power)
    : state_(detail::ProfilingRegion("potentia::InnerProducts"), exec, "InnerProducts",
             detail::radial::segments_of("potentia::InnerProducts", exec, grid), power) {}

template <class Exec>
InnerProducts<Exec>::InnerProducts(const Exec& exec, const RadialGrid<Exec>& grid, detail::Ref<Exec, const int**> pairs,
                                   int power, RadialMethod method)
    : InnerProducts(exec, detail::radial::segments_of("potentia::InnerProducts", exec, grid), pairs, power, method) {}

template <class Exec>
InnerProducts<Exec>::InnerProducts(const Exec& exec, const detail::radial::Segments& segments,
                                   detail::Ref<Exec, const int**> pairs, int power, RadialMethod method)
    : state_(detail::ProfilingRegion("potentia::InnerProducts"), exec, "InnerProducts", segments, power) {
  const detail::ProfilingRegion region("potentia::InnerProducts");
  auto& plan = *state_;
  const auto list = detail::radial::read_list(exec, "InnerProducts", "pairs", *pairs, 2);
  for (int side = 0; side < 2; ++side) plan.needed[side] = detail::radial::reach(list[side]);
  plan.choose(method, detail::length(*pairs), plan.needed[0], plan.needed[1]);
  // A product stores what it folds, so it folds the smaller side. A reduction reads the held side once and the other
  // many times, so it streams the smaller side, from the cache.
  plan.holds_second = (plan.needed[1] < plan.needed[0]) == (plan.method == RadialMethod::matrix_product);
  plan.set_list(exec, list[plan.holds_second ? 1 : 0], list[plan.holds_second ? 0 : 1]);
}

template <class Exec>
void InnerProducts<Exec>::listed(const Exec& exec, ViewRef<Exec, const double***> f, ViewRef<Exec, const double***> g,
                                 ViewRef<Exec, double*> result) {
  const detail::ProfilingRegion region("potentia::InnerProducts::listed");
  using namespace detail;
  using namespace detail::radial;
  auto& plan = *state_;
  const char* function = "InnerProducts::listed";
  if (!plan.has_list) fail("potentia::", function, ": the plan was built without a pair list");
  require_cubics(function, "f", *f, plan.needed[0], plan.points);
  require_cubics(function, "g", *g, plan.needed[1], plan.points);
  require_shape(function, "result", *result, {plan.entries});
  Cubics held = plan.contiguous(exec, *f, plan.packed_first);
  Cubics streamed = plan.contiguous(exec, *g, plan.packed_second);
  if (plan.holds_second) std::swap(held, streamed);
  plan.integrate_list(exec, FoldedFunctions{*plan.moments, held}, streamed, *result);
}

template <class Exec>
void InnerProducts<Exec>::all(const Exec& exec, ViewRef<Exec, const double***> f, ViewRef<Exec, const double***> g,
                              ViewRef<Exec, double**> result) {
  const detail::ProfilingRegion region("potentia::InnerProducts::all");
  using namespace detail;
  using namespace detail::radial;
  auto& plan = *state_;
  const char* function = "InnerProducts::all";
  const Index rows = length(*f);
  const Index columns = length(*g);
  require_cubics(function, "f", *f, 0, plan.points);
  require_cubics(function, "g", *g, 0, plan.points);
  require_shape(function, "result", *result, {rows, columns});
  Cubics held = plan.contiguous(exec, *f, plan.packed_first);
  Cubics streamed = plan.contiguous(exec, *g, plan.packed_second);
  const bool holds_g = columns < rows;
  if (holds_g) std::swap(held, streamed);
  plan.multiply_all(exec, FoldedFunctions{*plan.moments, held}, lesser(rows, columns), streamed,
                    greater(rows, columns));
  for_each("potentia::radial::copy", exec, rows * columns,
           CopyProducts{*plan.sums, holds_g ? 1 : columns, holds_g ? rows : 1, *result});
}

template <class Exec>
RadialMethod InnerProducts<Exec>::method() const {
  return state_->method;
}

template <class Exec>
PotentialIntegrals<Exec>::PotentialIntegrals(const Exec& exec, const RadialGrid<Exec>& grid,
                                             detail::Ref<Exec, const int**> triples, int power, RadialMethod method)
    : state_(detail::ProfilingRegion("potentia::PotentialIntegrals"), exec, "PotentialIntegrals",
             detail::radial::segments_of("potentia::PotentialIntegrals", exec, grid), power) {
  const detail::ProfilingRegion region("potentia::PotentialIntegrals");
  using namespace detail;
  using namespace detail::radial;
  auto& plan = *state_;
  const auto list = read_list(exec, "PotentialIntegrals", "triples", *triples, 3);
  std::map<std::pair<int, int>, int> row_of;
  std::vector<Packet<int, 2>> pairs;
  std::vector<int> held;
  for (Index e = 0; e < length(*triples); ++e) {
    const auto [row, is_new] = row_of.try_emplace({list[0][e], list[2][e]}, static_cast<int>(pairs.size()));
    if (is_new) pairs.push_back({{list[0][e], list[2][e]}});
    held.push_back(row->second);
  }
  plan.function_pairs.assign(exec, pairs);
  plan.needed[0] = greater(reach(list[0]), reach(list[2]));
  plan.needed[1] = reach(list[1]);
  plan.choose(method, length(*triples), reach(held), plan.needed[1]);
  plan.set_list(exec, held, list[1]);
}

template <class Exec>
void PotentialIntegrals<Exec>::compute(const Exec& exec, ViewRef<Exec, const double****> u,
                                       ViewRef<Exec, const double****> v, ViewRef<Exec, double**> result) {
  const detail::ProfilingRegion region("potentia::PotentialIntegrals::compute");
  using namespace detail;
  using namespace detail::radial;
  using Kokkos::ALL;
  auto& plan = *state_;
  const char* function = "PotentialIntegrals::compute";
  const Index atoms = length(*u);
  require_cubics(function, "u", *u, plan.needed[0], plan.points);
  require_cubics(function, "v", *v, plan.needed[1], plan.points);
  require_shape(function, "v", *v, {atoms, length(*v, 1), 4, plan.points});
  require_shape(function, "result", *result, {atoms, plan.entries});
  if (plan.entries == 0) return;
  for (Index atom = 0; atom < atoms; ++atom) {
    const Cubics functions = plan.contiguous(exec, Kokkos::subview(*u, atom, ALL, ALL, ALL), plan.packed_first);
    const Cubics potentials = plan.contiguous(exec, Kokkos::subview(*v, atom, ALL, ALL, ALL), plan.packed_second);
    plan.integrate_list(exec, FoldedProducts{{*plan.moments, functions}, *plan.function_pairs}, potentials,
                        Kokkos::subview(*result, atom, ALL));
  }
}

#define POTENTIA_PLANS(Exec)          \
  template class InnerProducts<Exec>; \
  template class PotentialIntegrals<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_PLANS)

}  // namespace potentia
