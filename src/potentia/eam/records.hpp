#pragma once

#include <potentia/core/math.hpp>

#include <vector>

namespace potentia::detail::eam {

/// An array of records of 16 or 32 bytes, from which lanes gather. A device loads 16 bytes at a time, and whole records
/// of 32 would put those loads on half of its cache's banks. So there the second halves follow all the first ones,
/// unless the array is read at random from far beyond that cache, where halves would double the traffic.
template <class Exec, class Record>
struct Records {
  static constexpr bool in_halves = !on_host<Exec> && sizeof(Record) == 32;
  using Half = Packet<double, 2>;
  Span<Record> storage;
  bool is_split = true;

  KOKKOS_FORCEINLINE_FUNCTION Index size() const { return length(storage); }

  KOKKOS_FORCEINLINE_FUNCTION Record operator()(std::uint32_t i) const {
    if constexpr (in_halves) {
      const Half first = half(i, 0), second = half(i, 1);
      return {{first[0], first[1], second[0], second[1]}};
    } else {
      return storage.data()[i];
    }
  }

  /// Value v of record i.
  KOKKOS_FORCEINLINE_FUNCTION auto& at(Index i, int v) const {
    if constexpr (in_halves)
      return half(i, v / 2)[v % 2];
    else
      return storage(i)[v];
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Record& record) const {
    if constexpr (in_halves) {
      half(i, 0) = {{record[0], record[1]}};
      half(i, 1) = {{record[2], record[3]}};
    } else {
      storage(i) = record;
    }
  }

  /// Host records in this arrangement, ready to be copied.
  static std::vector<Record> arranged(const std::vector<Record>& records, bool is_split) {
    std::vector<Record> result(records.size());
    const Records view{Span<Record>(result.data(), result.size()), is_split};
    for (Index i = 0; i < view.size(); ++i) view.store(i, records[i]);
    return result;
  }

  KOKKOS_FORCEINLINE_FUNCTION Half& half(std::uint32_t i, int which) const {
    return (reinterpret_cast<Half*>(storage.data()) + which * (is_split ? size() : 1))[i << (is_split ? 0 : 1)];
  }
};

}  // namespace potentia::detail::eam
