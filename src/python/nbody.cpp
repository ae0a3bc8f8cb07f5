// N-body runs. The particles come and go as host arrays, but for the state, which is copied to wherever it is wanted.
#include <python/binding.hpp>

#include <runtime/arguments.hpp>
#include <setup/nbody_run.hpp>

#include <nanobind/stl/map.h>

namespace potentia::python {
namespace {

using namespace nb::literals;
using HostNumbers = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using HostVectors = nb::ndarray<const double, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;
using PlacedVectors = nb::ndarray<double, nb::shape<-1, 3>, nb::c_contig>;

std::vector<double> list_of(const HostNumbers& array) { return {array.data(), array.data() + array.size()}; }
std::vector<Vec3> list_of(const HostVectors& array) {
  std::vector<Vec3> rows(array.shape(0));
  std::copy_n(array.data(), array.size(), reinterpret_cast<double*>(rows.data()));
  return rows;
}

setup::NBodySystem system_of_arrays(const HostNumbers& mass, const HostVectors& position, const HostVectors& velocity,
                                    const HostNumbers& softening, double time, const setup::NBodySettings& settings) {
  setup::NBodySystem system{{{}, list_of(mass), list_of(position), list_of(velocity), {}, list_of(softening)}};
  system.time = time;
  system.settings = setup::completed_settings(settings, softening.size() > 0, front);
  return system;
}

/// `text` stands in for the file's contents, unless it is empty.
setup::NBodySystem system_of_state(const nb::bytes& path, const nb::bytes& text) {
  const std::string name(path.c_str(), path.size());
  std::string contents(text.c_str(), text.size());
  const nb::gil_scoped_release released;
  return setup::load_nbody_state({name, contents.empty() ? detail::io::read_text(name) : std::move(contents)}, front);
}

/// Ctrl-C does not wait for the end of a long sum. The run stays at its last step.
NBodyOptions interruptible_options(const setup::NBodySystem& system) {
  NBodyOptions options = setup::nbody_options(system.settings);
  options.gravity.progress = [](double /*fraction*/) { look_for_signals(); };
  return options;
}

struct AnyNBody : runtime::Resource {
  virtual bool advance_to(double time, const std::function<bool(double)>& go_on) = 0;
  virtual std::tuple<double, NBodyCounts, bool> status() const = 0;
  virtual NBodyState state() = 0;
  virtual void copy_state(const PlacedVectors& position, const PlacedVectors& velocity) = 0;
  virtual NBodyTotals totals() = 0;
};

template <class Exec>
class NBodyOn : public AnyNBody {
 public:
  NBodyOn(const Exec& exec, const setup::NBodySystem& system)
      : exec_(exec), run_(exec, setup::nbody_state(system), interruptible_options(system)) {}

  bool advance_to(double time, const std::function<bool(double)>& go_on) override {
    return run_.advance_to(exec_, time, go_on);
  }
  std::tuple<double, NBodyCounts, bool> status() const override {
    return {run_.time(), run_.counts(), run_.is_continued()};
  }
  NBodyState state() override { return run_.state(exec_); }
  NBodyTotals totals() override { return run_.totals(exec_); }

  void copy_state(const PlacedVectors& position, const PlacedVectors& velocity) override {
    if constexpr (detail::on_host<Exec>) {
      if (position.device_type() != nb::device::cpu::value) detail::fail("the run is on the host");
      run_.copy_state(exec_, view<double**>("position", position), view<double**>("velocity", velocity));
    } else {
      runtime::Arguments arrays(staging_);
      run_.copy_state(exec_, arrays.out("position", position.data(), Index(position.shape(0)), 3),
                      arrays.out("velocity", velocity.data(), Index(velocity.shape(0)), 3));
      arrays.finish();
    }
  }

 private:
  Exec exec_;
  NBody<Exec> run_;
  runtime::Staging staging_;
};

/// The message, the two particles, their distance and the floor.
using ShortStep = std::tuple<nb::object, Index, Index, double, double>;

class NBodyRun {
 public:
  /// It takes the system's contents.
  NBodyRun(setup::NBodySystem& system, bool on_gpu)
      : system_(std::move(system)), held_([&]() -> std::unique_ptr<AnyNBody> {
          using Host = Kokkos::DefaultHostExecutionSpace;
          if (on_gpu) return std::make_unique<NBodyOn<runtime::Exec>>(runtime::queue(), system_);
          return std::make_unique<NBodyOn<Host>>(Host(), system_);
        }) {
    if (!std::get<3>(status())) system_.first_energy.reset();
    system_.run.clear();
  }

  /// Pauses after a tenth of a second, so that Python can see to signals and other threads get their turn.
  std::optional<ShortStep> advance_towards(double time) const {
    using Clock = std::chrono::steady_clock;
    try {
      call([&] {
        const Clock::time_point end = Clock::now() + std::chrono::milliseconds(100);
        const double before = std::get<0>(held_->status());
        held_->advance_to(time, [&](double reached) { return reached <= before || Clock::now() < end; });
      });
    } catch (const StepTooShort& error) {
      const std::string message = setup::short_step_message(error, system_, front);
      return ShortStep{nb::steal(PyUnicode_DecodeFSDefault(message.c_str())), error.particle, error.neighbor,
                       error.distance, error.floor};
    }
    return {};
  }

  /// The time, the blocks, the particles' steps, and whether a stored memory was taken up.
  std::tuple<double, Index, Index, bool> status() const {
    std::tuple<double, NBodyCounts, bool> now;
    call([&] { now = held_->status(); });
    const auto& [time, counts, is_continued] = now;
    return {time, counts.blocks, counts.particle_steps, is_continued};
  }

  void copy_state(const PlacedVectors& position, const PlacedVectors& velocity) const {
    call([&] { held_->copy_state(position, velocity); });
  }

  std::tuple<double, double, double, Vec3, Vec3> totals() const {
    NBodyTotals sums;
    call([&] { sums = held_->totals(); });
    return {sums.kinetic, sums.potential, sums.external, sums.momentum, sums.angular_momentum};
  }

  nb::bytes state_text() {
    std::string text;
    call([&] {
      setup::move_to_state(system_, held_->state());
      setup::write_nbody_state(system_, [&](std::string_view part) { text += part; });
    });
    return nb::bytes(text.data(), text.size());
  }

 private:
  setup::NBodySystem system_;
  Held<AnyNBody> held_;
};

}  // namespace

void bind_nbody(nb::module_& m) {
  using System = setup::NBodySystem;
  nb::class_<System>(m, "NBodySystem")
      .def_static("of_arrays", system_of_arrays)
      .def_static("of_state", system_of_state)
      .def("masses", [](const System& system) { return to_numpy(system.table.masses); });
  nb::class_<NBodyRun>(m, "NBody")
      .def(nb::init<System&, bool>())
      .def("advance_towards", &NBodyRun::advance_towards)
      .def("status", &NBodyRun::status)
      .def("copy_state", &NBodyRun::copy_state, "position"_a.noconvert(), "velocity"_a.noconvert())
      .def("totals", &NBodyRun::totals)
      .def("state_text", &NBodyRun::state_text);
  m.def("fresh_start_warning", setup::fresh_start_warning);
}

}  // namespace potentia::python
