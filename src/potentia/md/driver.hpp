// What the integrator and the minimiser have in common: their processes, their system, and the rules for failing.
#pragma once

#include <potentia/md/simulation.hpp>

#include <utility>

namespace potentia::detail::md {

template <class Exec>
class Driver {
 public:
  System<Exec>& system() const { return simulation_->system(); }

  ForceResults results(const Exec& exec) {
    ForceResults found;
    collectively([&] {
      renew_added_forces("results", exec);
      fatally("results", [&] { found = system().results(exec); });
    });
    return found;
  }

  void copy_state(const Exec& exec, const AtomOutputs<Exec>& outputs, Span<const double> velocities) {
    on_one_process("copy_state", [&](const char* function) {
      simulation_->caller_atoms(exec).give(function, exec, outputs, velocities);
    });
  }

  ForceTotals copy_results(const Exec& exec, const ForceOutputs<Exec>& outputs) {
    on_one_process("copy_results", [&](const char* function) {
      update_results("copy_results", exec, outputs.energies || outputs.virials);
      simulation_->caller_atoms(exec).give(function, exec, outputs, system().energies(), system().virials());
    });
    return system().totals();
  }

  /// Takes the positions and the types, and only checks the velocities.
  void set_atoms(const Exec& exec, const AtomViews<Exec>& views) {
    on_one_process("set_atoms", [&](const char* function) {
      require_sound("set_atoms");
      simulation_->caller_atoms(exec).check(function, exec, views);
      if (!views.positions && !views.types) return;
      renew_added_forces("set_atoms", exec);
      std::exception_ptr refusal;
      fatally("set_atoms", [&] { refusal = simulation_->try_atoms(exec, views); });
      try {
        if (refusal) std::rethrow_exception(refusal);
      } catch (const Error& error) {
        fail("potentia::", function, ": ", cause_of(error));
      }
      has_changed_ = true;
    });
  }

  void add_force(potentia::ForceField<Exec>& field) {
    on_one_process("add_force", [&](const char* function) {
      auto& fields = simulation_->added_fields();
      if (std::count(fields.begin(), fields.end(), &field) > 0)
        fail("potentia::", function, ": that field acts already");
      fields.push_back(&field);
    });
  }

  void remove_force(potentia::ForceField<Exec>& field) {
    on_one_process("remove_force", [&](const char* function) {
      auto& fields = simulation_->added_fields();
      const auto place = std::find(fields.begin(), fields.end(), &field);
      if (place == fields.end()) fail("potentia::", function, ": that field does not act on this run");
      fields.erase(place);
    });
  }

  /// Whether the caller has changed the atoms or the forces since this was last asked.
  bool was_changed_by_caller(const char* function, const Exec& exec) {
    if (system().added) {
      collectively([&] { renew_added_forces(function, exec); });
      wait_for(exec);
    }
    return std::exchange(has_changed_, false);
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
    require_sound(function);
    has_failed_ = true;
    collectively(work);
    has_failed_ = false;
  }
  void require_sound(const char* function) const {
    if (has_failed_) fail("potentia::", name_, "::", function, ": the run has blown up");
  }

  /// Runs work(the call's name for messages), which needs all atoms here and in the caller's order.
  template <class Work>
  void on_one_process(const char* function, const Work& work) {
    if (system().reorders_atoms())
      fail("potentia::mpi::", name_, "::", function,
           ": atoms move between the ranks, so this call is only for a run on one process, without a communicator");
    collectively([&] { work((std::string(name_) + "::" + function).c_str()); });
  }

  /// The caller's force fields may have changed since the last call.
  void renew_added_forces(const char* function, const Exec& exec) {
    if (!system().added) return;
    require_sound(function);
    if (system().renew_added_forces(exec)) has_changed_ = true;
  }
  void update_results(const char* function, const Exec& exec, bool per_atom) {
    require_sound(function);
    renew_added_forces(function, exec);
    if (per_atom) fatally(function, [&] { system().evaluate(exec, Wanted::per_atom); });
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
  bool has_failed_ = false, has_changed_ = false;

 protected:
  std::optional<Simulation<Exec>> simulation_;  // it refers to the processes, so it must end first
};

}  // namespace potentia::detail::md
