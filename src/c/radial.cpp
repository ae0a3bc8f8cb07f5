#include <c/boundary.hpp>

#include <potentia/radial.hpp>

#include <optional>

using namespace potentia;
using namespace potentia::c;

namespace {

template <class Inner>
struct OnGrid : Resource {
  std::optional<Inner> inner;
  Index points = 0, entries = 0;
  Staging staging;
};
using Grid = OnGrid<RadialGrid<Exec>>;
using Products = OnGrid<InnerProducts<Exec>>;
using Integrals = OnGrid<PotentialIntegrals<Exec>>;

constexpr Index all_pairs = -1;

/// make(plan, grid, arguments) fills in a plan on that grid.
template <class Plan, class Handle, class Make>
int create_plan(const char* function, Handle** handle, potentia_grid* grid, Index entries, const Make& make) {
  return create(function, handle, [&] {
    auto plan = std::make_unique<Plan>();
    const auto& on = object_of<Grid>(grid);
    plan->points = on.points;
    plan->entries = entries;
    Arguments arguments(plan->staging);
    make(plan->inner, *on.inner, arguments);
    return plan;
  });
}

}  // namespace

int potentia_grid_create(potentia_grid** grid, int64_t points, const double* x) {
  return create(__func__, grid, [&] {
    auto made = std::make_unique<Grid>();
    made->points = points;
    made->inner.emplace(queue(), Arguments(made->staging).in("x", x, points));
    return made;
  });
}

int potentia_grid_spline(potentia_grid* grid, int64_t functions, const double* values, double* coefficients) {
  return use<Grid>(__func__, grid, [&](Grid& g, Arguments& a) {
    g.inner->spline(queue(), a.in("values", values, functions, g.points),
                    a.out("coefficients", coefficients, functions, 4, g.points));
  });
}

int potentia_grid_evaluate(potentia_grid* grid, int64_t functions, const double* coefficients, int64_t count,
                           const double* r, int derivative, double* out) {
  return use<Grid>(__func__, grid, [&](Grid& g, Arguments& a) {
    g.inner->evaluate(queue(), a.in("coefficients", coefficients, functions, 4, g.points), a.in("r", r, count),
                      a.out("out", out, functions, count), derivative);
  });
}

int potentia_products_create(potentia_products** plan, potentia_grid* grid, int power, int64_t count,
                             const int* pairs) {
  return create_plan<Products>(__func__, plan, grid, count, [&](auto& made, const auto& on, Arguments& a) {
    if (count == all_pairs && pairs == nullptr)
      made.emplace(queue(), on, power);
    else
      made.emplace(queue(), on, a.in("pairs", pairs, count, 2), power);
  });
}

int potentia_products_compute(potentia_products* plan, int64_t f_count, const double* f, int64_t g_count,
                              const double* g, double* result) {
  return use<Products>(__func__, plan, [&](Products& p, Arguments& a) {
    const auto first = a.in("f", f, f_count, 4, p.points), second = a.in("g", g, g_count, 4, p.points);
    if (p.entries == all_pairs)
      p.inner->all(queue(), first, second, a.out("result", result, f_count, g_count));
    else
      p.inner->listed(queue(), first, second, a.out("result", result, p.entries));
  });
}

int potentia_integrals_create(potentia_integrals** plan, potentia_grid* grid, int power, int64_t count,
                              const int* triples) {
  return create_plan<Integrals>(__func__, plan, grid, count, [&](auto& made, const auto& on, Arguments& a) {
    made.emplace(queue(), on, a.in("triples", triples, count, 3), power);
  });
}

int potentia_integrals_compute(potentia_integrals* plan, int64_t atoms, int64_t u_count, const double* u,
                               int64_t v_count, const double* v, double* result) {
  return use<Integrals>(__func__, plan, [&](Integrals& p, Arguments& a) {
    p.inner->compute(queue(), a.in("u", u, atoms, u_count, 4, p.points), a.in("v", v, atoms, v_count, 4, p.points),
                     a.out("result", result, atoms, p.entries));
  });
}
