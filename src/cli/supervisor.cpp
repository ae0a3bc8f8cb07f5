#include <cli/supervisor.hpp>

#include <cli/interrupt.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <cstdio>

namespace potentia::cli {

bool stop_is_requested() { return ranks::any(interrupted()); }

void supervise(const SupervisedRun& run, bool json) {
  const auto stop = [&](const std::string& message) {
    if (json) run.print_json(message);
    std::fflush(stdout);
    throw Error(message);
  };
  catch_interrupts(!json);  // JSON comes only after the state is safe, so a blocked pipe does no harm

  std::string cause;
  try {
    run.take_steps();
  } catch (const Halt& error) {
    cause = error.what();
  } catch (const Error& error) {
    stop(detail::cause_of(error));  // the last checkpoint stays, since the present state is of no use
  }

  bool is_saved = true;
  try {
    run.save();
  } catch (const WriteError& error) {
    is_saved = false;
    if (cause != error.what()) cause += detail::concatenate(cause.empty() ? "" : "; ", error.what());
  }
  const bool was_interrupted = ranks::any(stop_catching_interrupts());
  if (!was_interrupted && cause.empty()) return;
  stop(detail::concatenate(cause, cause.empty() ? "" : "; ", was_interrupted ? "interrupted" : "stopped", " at ",
                           run.place(), run.advice(is_saved)));
}

}  // namespace potentia::cli
