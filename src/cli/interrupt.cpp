#include <cli/interrupt.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <initializer_list>

namespace potentia::cli {
namespace {

// Senders such as timeout(1) signal the process and then its group, and mean one request.
constexpr double echo_seconds = 1;
constexpr double not_yet = 0;

enum class Phase { running, interrupted, ending };
std::atomic<Phase> phase{Phase::running};
std::atomic<double> first_order_at{not_yet};  // of SIGINT or SIGTERM
std::atomic<bool> signal_discards_output{false};
static_assert(std::atomic<double>::is_always_lock_free);

void on_signal(int number) {
  const int saved_errno = errno;
  if (Phase before = Phase::running;
      phase.compare_exchange_strong(before, Phase::interrupted) && signal_discards_output)
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);  // a write that was blocked starts again on this
  // The other signals are warnings, which may come many times, and must not cut a checkpoint short.
  if (number == SIGINT || number == SIGTERM) {
    const double now = std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
    double first = not_yet;
    if (phase == Phase::ending || (!first_order_at.compare_exchange_strong(first, now) && now - first > echo_seconds)) {
      std::signal(number, SIG_DFL);
      std::raise(number);
    }
  }
  errno = saved_errno;
}

}  // namespace

void catch_interrupts(bool discards_output) {
  signal_discards_output = discards_output;
  for (const int number : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU}) std::signal(number, on_signal);
  // Under nohup a run outlasts its terminal.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) std::signal(SIGHUP, on_signal);
}

bool interrupted() { return phase == Phase::interrupted; }

bool stop_catching_interrupts() {
  Phase before = Phase::running;
  return !phase.compare_exchange_strong(before, Phase::ending);
}

}  // namespace potentia::cli
