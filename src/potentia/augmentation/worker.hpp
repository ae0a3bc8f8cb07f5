// Who runs a step: a whole execution space instance, or one host thread that has a slab to itself.
#pragma once

#include <potentia/core/launch.hpp>

namespace potentia::detail::augmentation {

template <class Exec>
struct Worker {
  static constexpr Index whole_instance = -1;
  const Exec& exec;
  Index thread = whole_instance;

  bool is_one_thread() const { return thread != whole_instance; }

  template <class Functor>
  void for_each(const char* label, Index count, const Functor& functor) const {
    if constexpr (vector_form<Exec>) {
      if (is_one_thread()) {
        for (Index i = 0; i < count; ++i) functor(i);
        return;
      }
    }
    detail::for_each(label, exec, count, functor);
  }
};

}  // namespace potentia::detail::augmentation
