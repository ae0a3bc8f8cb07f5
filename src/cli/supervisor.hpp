// How a long run ends: at its last step, on a signal, on a failed write or another Halt, or by blowing up.
#pragma once

#include <functional>
#include <string>

namespace potentia::cli {

struct SupervisedRun {
  /// Takes steps until the run is over, or until stop_is_requested(). It throws a Halt on all ranks, or none.
  std::function<void()> take_steps;
  /// Writes the state that the run has reached, if one is wanted.
  std::function<void()> save;
  /// How far it has come, as in "step 12".
  std::function<std::string()> place;
  /// The end of a message, which says how a stopped run can go on. It is told whether save() has succeeded.
  std::function<std::string(bool is_saved)> advice;
  /// Prints the results so far as JSON, with the cause of the stop. Only rank 0's output counts.
  std::function<void(const std::string& error)> print_json;
};

/// Collective.
bool stop_is_requested();

/// Returns if the run has come to its end and is saved. Otherwise it saves what it can, and throws. Collective.
void supervise(const SupervisedRun& run, bool json);

}  // namespace potentia::cli
