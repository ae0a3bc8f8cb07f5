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
constexpr double not_yet = 0, long_ago = -2 * echo_seconds;

std::atomic<double> first_signal_at{not_yet};
static_assert(std::atomic<double>::is_always_lock_free);

void on_signal(int number) {
  const int saved_errno = errno;
  const double now = std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  if (double first = not_yet; first_signal_at.compare_exchange_strong(first, now)) {
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);  // a write that was blocked starts again on this
  } else if (now - first > echo_seconds) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  errno = saved_errno;
}

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, on_signal);
}

bool interrupted() { return first_signal_at > not_yet; }

bool stop_catching_interrupts() {
  double first = not_yet;
  return !first_signal_at.compare_exchange_strong(first, long_ago);
}

}  // namespace potentia::cli
