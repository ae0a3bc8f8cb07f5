#include <rebound/attachment.hpp>

#include <rebound/forces.hpp>
#include <runtime/runtime.hpp>

#include <limits>
#include <map>
#include <mutex>
#include <optional>

namespace potentia::rebound {
namespace {

struct Attachment {
  ReportError report_error;
  GravityOptions options;
  IntegratorCall step = nullptr, synchronize = nullptr;  ///< The integrator's own, while it is guarded.
};

/// The attachments by their simulations' addresses. One outlives its simulation, until another is attached there.
class Attachments {
 public:
  static std::optional<Attachment> find(void* simulation) {
    const std::lock_guard lock(only().mutex_);
    const auto found = only().by_address_.find(simulation);
    return found == only().by_address_.end() ? std::nullopt : std::optional(found->second);
  }
  static Attachment of(void* simulation) {
    const auto found = find(simulation);
    if (!found) detail::fail("the simulation is not attached");
    return *found;
  }
  static void set(void* simulation, const Attachment& attachment) {
    const std::lock_guard lock(only().mutex_);
    only().by_address_.insert_or_assign(simulation, attachment);
  }

 private:
  /// Never destroyed, since a simulation may run in an exit handler.
  static Attachments& only() {
    static auto* const attachments = new Attachments;
    return *attachments;
  }

  std::mutex mutex_;
  std::map<void*, Attachment> by_address_;
};

/// Runs work for REBOUND, whose C code no exception may pass. A failure becomes its error, and ends its run.
template <class Work>
bool succeeds(const Simulation& simulation, const Work& work) noexcept {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    // A step may have many force calls, and REBOUND would raise their messages one by one in later runs.
    if (const auto attachment = Attachments::find(simulation.address());
        attachment && simulation.status() != generic_error)
      attachment->report_error(simulation.address(), ("Potentia: " + detail::cause_of(error)).c_str());
    simulation.status() = generic_error;
    return false;
  }
}

void update_accelerations(void* address) {
  const Simulation simulation(address);
  const auto compute = [&] {
    require_supported(simulation);
    set_accelerations(simulation, Attachments::of(address).options);
  };
  if (!succeeds(simulation, [&] { runtime::call(compute); })) {
    // REBOUND finishes the step regardless, and its result must not look right.
    for (std::size_t i = 0; i < simulation.N(); ++i)
      simulation.particles()[i].acceleration.fill(std::numeric_limits<double>::quiet_NaN());
  } else if (const Callback additional_forces = simulation.additional_forces()) {
    additional_forces(address);  // REBOUND leaves this to a custom gravity
  }
}

/// Makes one of the integrator's own calls with the custom gravity, unless the user has chosen another meanwhile.
void call_integrator(const Simulation& simulation, IntegratorCall call, void* state) {
  if (call == nullptr) return;
  if (simulation.gravity() != basic_gravity) return call(simulation.address(), state);
  simulation.gravity() = custom_gravity;
  call(simulation.address(), state);
  if (simulation.gravity() != custom_gravity)
    detail::fail("the integrator has put its own gravity in Potentia's place, as WHFast's kernels modifiedkick and ",
                 "lazy and SABA's correctors do; they are not supported");
  simulation.gravity() = basic_gravity;
}

void guarded_step(void* address, void* state) {
  const Simulation simulation(address);
  succeeds(simulation, [&] {
    if (simulation.gravity() == basic_gravity) require_supported(simulation);
    call_integrator(simulation, Attachments::of(address).step, state);
  });
}

void guarded_synchronize(void* address, void* state) {
  const Simulation simulation(address);
  succeeds(simulation, [&] { call_integrator(simulation, Attachments::of(address).synchronize, state); });
}

bool is_attached(const Simulation& simulation) {
  return simulation.gravity() == custom_gravity && simulation.gravity_custom() == update_accelerations;
}

void install(const Simulation& simulation, const Attachment& attachment) {
  end_guard(simulation.address());
  Attachments::set(simulation.address(), attachment);
  simulation.gravity_custom() = update_accelerations;
  simulation.gravity() = custom_gravity;
}

}  // namespace

void attach(void* simulation, const Library& library, const GravityOptions& options) {
  require_known_layout(library.version, library.simulation_size);
  GravityOptions chosen;
  chosen.method = options.method;
  chosen.tolerance = options.tolerance;
  chosen.precision = options.precision;
  const Gravity<runtime::Exec> checks_the_options(chosen);
  require_supported(Simulation(simulation));
  install(Simulation(simulation), {library.report_error, chosen});
}

void attach_like(void* copy, void* original) { install(Simulation(copy), Attachments::of(original)); }

void detach(void* address) {
  if (!Attachments::find(address)) return;  // its layout may be unknown
  const Simulation simulation(address);
  end_guard(address);
  if (is_attached(simulation)) simulation.gravity() = basic_gravity;
}

bool guard(void* address, bool will_step) {
  const Simulation simulation(address);
  auto attachment = Attachments::find(address);
  if (!attachment || !is_attached(simulation) || simulation.integrator_step() == guarded_step) return false;
  if (will_step) require_supported(simulation);
  if (will_step && simulation.status() == generic_error) simulation.status() = success;  // 5.0's steps() would keep it
  attachment->step = simulation.integrator_step();
  attachment->synchronize = simulation.integrator_synchronize();
  Attachments::set(address, *attachment);
  simulation.integrator_step() = guarded_step;
  simulation.integrator_synchronize() = guarded_synchronize;
  simulation.gravity() = basic_gravity;
  return true;
}

void end_guard(void* address) {
  const Simulation simulation(address);
  if (simulation.integrator_step() != guarded_step) return;
  const Attachment attachment = Attachments::of(address);
  simulation.integrator_step() = attachment.step;
  simulation.integrator_synchronize() = attachment.synchronize;
  if (simulation.gravity() == basic_gravity) simulation.gravity() = custom_gravity;
}

}  // namespace potentia::rebound
