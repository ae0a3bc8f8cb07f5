// What the integrator and the minimiser have in common: their processes, their system, and the rules for failing.
#pragma once

#include <potentia/md/simulation.hpp>

namespace potentia::detail::md {

template <class Exec>
class Driver {
 public:
  System<Exec>& system() const { return simulation_->system(); }

  ForceResults results(const Exec& exec) {
    ForceResults found;
    collectively([&] { fatally("results", [&] { found = system().results(exec); }); });
    return found;
  }

 protected:
  /// `name` is the public class's, for messages.
  Driver(const char* name, std::unique_ptr<Processes<Exec>> processes, Index share_size)
      : name_(name), processes_(std::move(processes)), share_size_(share_size) {}

  Processes<Exec>& processes() const { return *processes_; }
  /// Runs a public call's work on all processes, so that an error on one is thrown on all.
  void collectively(const std::function<void()>& work) const {
    const auto threads = threads_for_atoms(simulation_ ? static_cast<Index>(simulation_->atom_count()) : share_size_);
    processes_->together(work);
  }

  /// Runs work that leaves the system unusable if it fails.
  void fatally(const char* function, const std::function<void()>& work) {
    if (has_failed_) fail("potentia::", name_, "::", function, ": the run has blown up");
    has_failed_ = true;
    collectively(work);
    has_failed_ = false;
  }

  template <class... Values>
  void require_same(const char* what, const Values&... values) const {
    processes_->require_same(name_, what, (concatenate(std::hexfloat, values, ' ') + ...));
  }

  void check_steps(Index steps) const {
    require_same("the steps", steps);
    if (steps < 0 || steps > INT32_MAX)
      fail("potentia::", name_, "::advance: steps is ", steps, ", expected 0 to ", INT32_MAX);
  }

 private:
  const char* name_;
  std::unique_ptr<Processes<Exec>> processes_;
  Index share_size_;
  bool has_failed_ = false;

 protected:
  std::optional<Simulation<Exec>> simulation_;  // it refers to the processes, so it must end first
};

}  // namespace potentia::detail::md
