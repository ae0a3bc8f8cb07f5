// Counts the structures that are done, and tells the caller at intervals.
#pragma once

#include <potentia/batch.hpp>

#include <atomic>
#include <chrono>

namespace potentia::detail::batch {

class Progress {
 public:
  explicit Progress(const BatchOptions& options) : tell_(options.progress) {}

  /// Any thread may call these two.
  void add(Index structures) { done_ += structures; }
  bool is_due() const { return tell_ && Clock::now() >= next_; }

  /// `more` are done too, but will be added later.
  void tell(Index more = 0) {
    told_ = std::max<Index>(told_, done_ + more);
    if (tell_) tell_(told_);
    next_ = Clock::now() + interval;
  }
  void tell_if_due() {
    if (is_due()) tell();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{100};

  const std::function<void(std::int64_t)>& tell_;
  std::atomic<Index> done_{0};
  Index told_ = 0;  // it never falls, even if a part has to start again
  Clock::time_point next_ = Clock::now() + interval;
};

}  // namespace potentia::detail::batch
