#pragma once

#include <potentia/augmentation.hpp>

#include <functional>

namespace potentia::detail::augmentation {

/// What an object needs of others when it has only a part of the G-vectors. It is empty when it has them all.
template <class Exec>
struct RankSum {
  /// Replaces this part's sums over G by those over all parts.
  std::function<void(const Exec&, Span<double>)> sum;

  void apply_to(Augmentation<Exec>& augmentation) const;
  void apply_to(AtomicFields<Exec>& fields) const;
};

}  // namespace potentia::detail::augmentation
