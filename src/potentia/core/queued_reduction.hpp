// A reduction whose result is read later, so that one wait serves it and the work that is queued after it.
#pragma once

#include <potentia/core/buffer.hpp>

namespace potentia::detail {

/// Value is as for reduce().
template <class Exec, class Value>
class QueuedReduction {
 public:
  /// The result of an earlier one must have been read.
  template <class Functor>
  void start(const char* label, const Exec& exec, Index count, const Functor& functor) {
    Value& result = result_.resize(exec, 1)(0) = Value{};
    if (count > 0 && !ran_in_place(label, exec, count, functor, result))
      Kokkos::parallel_reduce(label, range_of(exec, count), functor, Merge<Value, Space>(result));
  }

  /// Waits.
  Value result(const Exec& exec) const {
    wait_for(exec);
    return *result_.data();
  }

 private:
  using Space = HostVisibleSpace<Exec>;
  Buffer<Exec, Value, Space> result_{"potentia::reduction"};
};

}  // namespace potentia::detail
