#pragma once

#include <memory>
#include <utility>

namespace potentia::detail {

/// Sole ownership of a state that public headers only name. Its holder can be moved, but not copied.
template <class State>
class Owner {
 public:
  template <class... Arguments>
  explicit Owner(std::in_place_t, Arguments&&... arguments)
      : state_(new State(std::forward<Arguments>(arguments)...), [](State* state) { delete state; }) {}

  State& operator*() { return *state_; }
  const State& operator*() const { return *state_; }
  State* operator->() { return state_.get(); }
  const State* operator->() const { return state_.get(); }

 private:
  std::unique_ptr<State, void (*)(State*)> state_;
};

}  // namespace potentia::detail
