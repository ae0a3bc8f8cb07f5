// Cartesian Taylor series of 1 / s, unrolled when they are compiled.
//
// A group of sources at offsets y from its centre has the moments M_k = sum m (-y)^k / k!, with k = (kx, ky, kz).
// Around a point at r from that centre, its sum of m / s is the local series sum L_n x^n / n!, where
// L_n = sum M_k D_(n+k), and D are the derivatives of 1 / s at r. Terms with |n| + |k| above the order are left out.
//
// Plummer's s^2 = r.r + soft + soft' is part of D. If particles have their own `soft`, half of it is a fourth
// coordinate, whose powers count twice.
#pragma once

#include <potentia/gravity/pair_law.hpp>

#include <utility>

namespace potentia::detail::gravity {

template <class Body, int... I>
KOKKOS_FORCEINLINE_FUNCTION void unroll_over(const Body& body, std::integer_sequence<int, I...> /*indices*/) {
  (body(std::integral_constant<int, I>{}), ...);
}

/// Calls body(i) for each i below N, which POTENTIA_CONSTANT(i) makes a constant.
template <int N, class Body>
KOKKOS_FORCEINLINE_FUNCTION void unroll(const Body& body) {
  unroll_over(body, std::make_integer_sequence<int, N>{});
}
#define POTENTIA_CONSTANT(i) decltype(i)::value

/// The exponents of a term.
struct Powers {
  int of[4];

  KOKKOS_FUNCTION constexpr int degree() const { return of[0] + of[1] + of[2] + 2 * of[3]; }
  KOKKOS_FUNCTION constexpr Powers plus(Powers other) const {
    return {{of[0] + other.of[0], of[1] + other.of[1], of[2] + other.of[2], of[3] + other.of[3]}};
  }
  KOKKOS_FUNCTION constexpr Powers plus(int axis, int steps) const {
    Powers result = *this;
    result.of[axis] += steps;
    return result;
  }
  KOKKOS_FUNCTION constexpr int first_axis() const { return of[0] > 0 ? 0 : of[1] > 0 ? 1 : of[2] > 0 ? 2 : 3; }
};

KOKKOS_INLINE_FUNCTION constexpr int factorial(int n) {
  int product = 1;
  for (; n > 1; --n) product *= n;
  return product;
}

/// Numbers the terms in 3 or 4 coordinates by their degree. Terms 1 to 3 are x, y and z.
template <int Axes>
struct Terms {
  KOKKOS_FUNCTION static constexpr int up_to(int degree) {
    int count = 0;
    for (; degree >= 0; degree -= 2) {
      count += (degree + 1) * (degree + 2) * (degree + 3) / 6;
      if (Axes == 3) break;
    }
    return count;
  }

  KOKKOS_FUNCTION static constexpr int index(Powers k) {
    int before = up_to(k.degree() - 1);
    for (int j = 0; j < k.of[3]; ++j) before += (k.degree() - 2 * j + 1) * (k.degree() - 2 * j + 2) / 2;
    return before + (k.of[1] + k.of[2]) * (k.of[1] + k.of[2] + 1) / 2 + k.of[2];
  }

  KOKKOS_FUNCTION static constexpr Powers powers(int index) {
    int degree = 0, fourth = 0, yz = 0;
    while (up_to(degree) <= index) ++degree;
    index -= up_to(degree - 1);
    for (; index >= (degree + 1) * (degree + 2) / 2; degree -= 2, ++fourth) index -= (degree + 1) * (degree + 2) / 2;
    while (index > yz) index -= ++yz;
    return {{degree - yz, yz - index, index, fourth}};
  }
};

template <int Axes>
struct Expansion : Terms<Axes> {
  using T = Terms<Axes>;
  static constexpr int axes = Axes;
  static constexpr int order = 5;
  static constexpr int locals = T::up_to(order);
  /// The moments of the highest order would add to the potential alone, and are left out.
  static constexpr int moments = T::up_to(order - 1);
  /// Around the centre of mass, and in units of the mass, the moments before this one are 1, 0, 0 and 0.
  static constexpr int first_moment = 4;

  /// Multiplies each term by `ratio` to the power of its degree.
  template <class Real, int N>
  KOKKOS_FORCEINLINE_FUNCTION static void rescale(Real (&series)[N], Real ratio) {
    Real power[order + 1] = {1, ratio};
    unroll<order - 1>([&](auto i) POTENTIA_INLINE_LAMBDA { power[i.value + 2] = power[i.value + 1] * ratio; });
    unroll<N - 1>([&](auto i) POTENTIA_INLINE_LAMBDA {
      constexpr int term = POTENTIA_CONSTANT(i) + 1, degree = T::powers(term).degree();
      series[term] = series[term] * power[degree];
    });
  }

  /// P2M: adds mass * d^k / k! to the moments.
  KOKKOS_FORCEINLINE_FUNCTION static void p2m(float (&sum)[moments], float mass, const float (&d)[4]) {
    float product[moments] = {mass};
    unroll<moments - 1>([&](auto i) POTENTIA_INLINE_LAMBDA {
      constexpr int term = POTENTIA_CONSTANT(i) + 1;
      constexpr Powers k = T::powers(term);
      constexpr int axis = k.first_axis(), lower = T::index(k.plus(axis, -1)), power = k.of[axis];
      product[term] = product[lower] * (d[axis] * (1.F / power));
      sum[term] += product[term];
    });
  }

  /// M2M: adds d to the offsets -y of the moments.
  KOKKOS_FORCEINLINE_FUNCTION static void m2m(float (&moment)[moments], const float (&d)[4]) { shift<true>(moment, d); }

  /// L2L: moves the centre of a local series by d.
  KOKKOS_FORCEINLINE_FUNCTION static void l2l(double (&local)[locals], const double (&d)[4]) { shift<false>(local, d); }

  /// Both shift along one axis at a time, which is cheapest.
  template <bool Moments, class Real, int N>
  KOKKOS_FORCEINLINE_FUNCTION static void shift(Real (&series)[N], const Real (&d)[4]) {
    unroll<Axes>([&](auto a)
                     POTENTIA_INLINE_LAMBDA { shift_along<POTENTIA_CONSTANT(a), Moments>(series, d[a.value]); });
  }

  template <int Axis, bool Moments, class Real, int N>
  KOKKOS_FORCEINLINE_FUNCTION static void shift_along(Real (&series)[N], Real d) {
    Real step[order + 1] = {1};  // d^n / n!
    unroll<order>([&](auto n) POTENTIA_INLINE_LAMBDA {
      step[n.value + 1] = step[n.value] * d * (Real(1) / (POTENTIA_CONSTANT(n) + 1));
    });
    // In this order, each term takes only from terms that have not changed yet.
    unroll<N>([&](auto i) POTENTIA_INLINE_LAMBDA {
      shift_term<Axis, Moments, Moments ? N - 1 - POTENTIA_CONSTANT(i) : POTENTIA_CONSTANT(i)>(series, step);
    });
  }

  template <int Axis, bool Moments, int Term, class Real, int N>
  KOKKOS_FORCEINLINE_FUNCTION static void shift_term(Real (&series)[N], const Real (&step)[order + 1]) {
    constexpr int steps = Moments ? T::powers(Term).of[Axis] : (order - T::powers(Term).degree()) / (Axis < 3 ? 1 : 2);
    unroll<steps>([&](auto i) POTENTIA_INLINE_LAMBDA {
      constexpr int n = POTENTIA_CONSTANT(i) + 1, other = T::index(T::powers(Term).plus(Axis, Moments ? -n : n));
      series[Term] += step[n] * series[other];
    });
  }

  /// The size of the moments of one degree: the norm of their tensor, which is at most the sum of m |y|^degree.
  template <int Degree>
  KOKKOS_FORCEINLINE_FUNCTION static float norm(const float (&moment)[moments]) {
    float sum = 0;
    unroll<T::up_to(Degree) - T::up_to(Degree - 1)>([&](auto i) POTENTIA_INLINE_LAMBDA {
      constexpr int term = T::up_to(Degree - 1) + POTENTIA_CONSTANT(i);
      constexpr Powers k = T::powers(term);
      constexpr int weight =
          factorial(Degree) * factorial(k.of[0]) * factorial(k.of[1]) * factorial(k.of[2]) * factorial(k.of[3]);
      sum += weight * moment[term] * moment[term];
    });
    return sqrtf(sum);
  }

  /// The derivatives of 1 / s where s = 1, by the recurrence of McMurchie and Davidson (J. Comput. Phys. 26, 218).
  /// Row n holds those of the n-th derivative by s^2 / 2, so the rows also serve the fourth coordinate.
  template <class Real>
  struct Derivatives {
    using Spatial = Terms<3>;
    static constexpr int columns = Spatial::up_to(order);
    Real rows[order + 1][columns];

    KOKKOS_FORCEINLINE_FUNCTION explicit Derivatives(const Real (&r)[3]) {
      unroll<order + 1>([&](auto i) POTENTIA_INLINE_LAMBDA { fill_row<order - POTENTIA_CONSTANT(i)>(r); });
    }

    template <int Row>
    KOKKOS_FORCEINLINE_FUNCTION void fill_row(const Real (&r)[3]) {
      constexpr int odd_product = factorial(2 * Row) / (factorial(Row) << Row);
      rows[Row][0] = static_cast<float>(Row % 2 == 0 ? odd_product : -odd_product);
      unroll<Spatial::up_to(order - Row) - 1>([&](auto i) POTENTIA_INLINE_LAMBDA {
        constexpr int term = POTENTIA_CONSTANT(i) + 1;
        constexpr Powers k = Spatial::powers(term);
        // An exponent of one saves the second product.
        constexpr int axis = k.of[1] == 1 ? 1 : k.of[2] == 1 ? 2 : k.first_axis(), rest = k.of[axis] - 1;
        constexpr int once = Spatial::index(k.plus(axis, -1)), twice = rest > 0 ? Spatial::index(k.plus(axis, -2)) : 0;
        constexpr int above = lesser(Row + 1, order);
        rows[Row][term] = r[axis] * rows[above][once];
        if constexpr (rest > 0) rows[Row][term] += static_cast<float>(rest) * rows[above][twice];
      });
    }

    /// L_n, for moments in units of the mass and of s.
    template <int Term>
    KOKKOS_FORCEINLINE_FUNCTION Real local(const Real (&moment)[moments]) const {
      constexpr int used = greater(T::up_to(lesser(order - 1, order - T::powers(Term).degree())) - first_moment, 0);
      Real sum = at<Term, 0>();
      unroll<used>([&](auto i) POTENTIA_INLINE_LAMBDA {
        sum += moment[first_moment + i.value] * at<Term, first_moment + POTENTIA_CONSTANT(i)>();
      });
      return sum;
    }

    template <int A, int B>
    KOKKOS_FORCEINLINE_FUNCTION Real at() const {
      constexpr Powers k = T::powers(A).plus(T::powers(B));
      constexpr int row = k.of[3], column = Spatial::index(k.plus(3, -row));
      return rows[row][column];
    }
  };
};

/// The three ways to soften, for each of which the kernels are compiled.
struct CommonPlummer {
  using Law = Plummer;
  using Series = Expansion<3>;
};
struct OwnPlummer {
  using Law = Plummer;
  using Series = Expansion<4>;
};
struct AnySpline {
  using Law = Spline;
  using Series = Expansion<3>;
};

}  // namespace potentia::detail::gravity
