// Dense products through Kokkos Kernels. Only radial and projectors use them.
#pragma once

#include <potentia/core/view_ref.hpp>

namespace potentia::detail {

/// A column-major matrix whose columns lie `leading` elements apart.
template <class T>
struct Columns {
  T* data;
  Index rows, columns, leading;
};

/// c = a^H b, or with `add` c += a^H b, with the same bits on every run.
template <class Exec, class T>
void multiply_adjoint(const Exec& exec, Columns<const T> a, Columns<const T> b, Columns<T> c, bool add = false);

/// c = a b.
template <class Exec, class T>
void multiply(const Exec& exec, Columns<const T> a, Columns<const T> b, Columns<T> c);

/// c += a b.
template <class Exec, class T>
void multiply_add(const Exec& exec, Columns<const T> a, Columns<const T> b, Columns<T> c);

}  // namespace potentia::detail
