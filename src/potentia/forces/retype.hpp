// Translates the atoms' types through a table.
#pragma once

#include <potentia/core/view_ref.hpp>

namespace potentia::detail {

/// Without a table, types stay as they are. One that the table lacks becomes -1.
struct NewType {
  Array<const int*> types;
  Span<const int> table;

  KOKKOS_FUNCTION int operator()(Index atom) const {
    const int type = types(atom);
    if (length(table) == 0) return type;
    return type >= 0 && type < length(table) ? table(type) : -1;
  }
};

struct Retype {
  NewType new_type;
  Array<int*> to;
  KOKKOS_FUNCTION void operator()(Index atom) const { to(atom) = new_type(atom); }
};

}  // namespace potentia::detail
