// Gravity. Unlike the other kernels, it can take host arrays to the GPU.
#include <python/binding.hpp>

#include <potentia/core/alarm.hpp>
#include <potentia/core/math.hpp>
#include <potentia/gravity.hpp>
#include <runtime/arguments.hpp>
#include <setup/idle_options.hpp>

namespace potentia::python {
namespace {

using namespace nb::literals;
using MaybeInput = std::optional<Input>;
using MaybeOutput = std::optional<Output>;

/// The arrays of one call. For a call on the GPU, those on the host are copied there, or back by finish().
template <class Exec>
class PlacedArrays {
 public:
  explicit PlacedArrays(runtime::Staging& staging) : copies_(staging) {}

  template <class Data, class Ndarray>
  ViewRef<Exec, Data> take(const char* name, const std::optional<Ndarray>& array) {
    if (!array) return {};
    const auto given = view<Data>(name, *array);
    const bool is_on_host = array->device_type() == nb::device::cpu::value;
    if constexpr (detail::on_host<Exec>) {
      if (!is_on_host) detail::fail(name, " is on the GPU, but the sum runs on the host");
    } else if (is_on_host) {
      return copy_of<Data>(name, given);
    } else if (array->size() > 0 && !runtime::is_within_reach(array->data())) {
      detail::fail("the GPU cannot reach ", name);
    }
    return given;
  }

  void finish(const Exec& exec) {
    detail::wait_for(exec);
    if (!copies_.is_empty()) copies_.finish();
  }

 private:
  template <class Data>
  ViewRef<Exec, Data> copy_of(const char* name, const detail::Array<Data>& given) {
    constexpr bool has_rows = int(detail::Array<Data>::rank) == 2;
    const Index rows = detail::length(given), width = has_rows ? detail::length(given, 1) : 1;
    const bool has_gaps = (rows > 1 && Index(given.stride(0)) != width) || (width > 1 && given.stride(1) != 1);
    if (has_gaps && given.size() > 0) detail::fail(name, " must be row-major without gaps to go to the GPU");
    if constexpr (has_rows)
      return copy(name, given.data(), rows, width);
    else
      return copy(name, given.data(), rows);
  }

  template <class T, class... Extents>
  auto copy(const char* name, T* data, Extents... extents) {
    if constexpr (std::is_const_v<T>)
      return copies_.in(name, data, extents...);
    else
      return copies_.out(name, data, extents...);
  }

  runtime::Arguments copies_;
};

struct Points {
  MaybeInput position, velocity, softening;
};
struct Fields {
  MaybeOutput potential, acceleration, jerk;
};
/// The energy if all particles are the targets, the coincident pairs, and whether the multipole method ran.
using Outcome = std::tuple<std::optional<double>, Index, bool>;

/// Outputs that are not wanted are empty.
struct FindOverflow {
  detail::Array<double*> potential;
  detail::Array<double**> acceleration, jerk;
  detail::Alarm alarm;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const auto is_finite = [&](const detail::Array<double**>& v) {
      return detail::length(v) == 0 || detail::are_finite(v(i, 0), v(i, 1), v(i, 2));
    };
    if (!(detail::length(potential) == 0 || detail::is_finite(potential(i))) || !is_finite(acceleration) ||
        !is_finite(jerk))
      alarm.raise();
  }
};

struct AnySources : runtime::Resource {
  virtual void prepare(const MaybeInput& mass, const Points& points) = 0;
  virtual Outcome evaluate(const MaybeInput& targets, const Points& at, const Fields& fields) = 0;
};

template <class Exec>
class SourcesOn : public AnySources {
 public:
  SourcesOn(const Exec& exec, const GravityOptions& options) : exec_(exec), sources_(options) {}

  void prepare(const MaybeInput& mass, const Points& points) override {
    PlacedArrays<Exec> arrays(staging_);
    const auto masses = arrays.template take<const double*>("mass", mass);
    const Targets rest = take_points(arrays, points);
    sources_.prepare(exec_, {masses, rest.position, rest.velocity, rest.softening});
    arrays.finish(exec_);
  }

  Outcome evaluate(const MaybeInput& targets, const Points& at, const Fields& fields) override {
    PlacedArrays<Exec> arrays(staging_);
    const Field out{arrays.template take<double*>("potential", fields.potential),
                    arrays.template take<double**>("acceleration", fields.acceleration),
                    arrays.template take<double**>("jerk", fields.jerk)};
    std::optional<double> energy;
    if (targets)
      sources_.field_on(exec_, arrays.template take<const int*>("targets", targets), out);
    else if (at.position)
      sources_.field_at(exec_, take_points(arrays, at), out);
    else if (out.potential || out.acceleration || out.jerk)
      energy = sources_.energy_and_field(exec_, out);
    else
      energy = sources_.energy(exec_);
    const Index rows =
        std::max({detail::length(*out.potential), detail::length(*out.acceleration), detail::length(*out.jerk)});
    detail::for_each("potentia::gravity::overflow", exec_, rows,
                     FindOverflow{*out.potential, *out.acceleration, *out.jerk, overflow_.lowered(exec_)});
    arrays.finish(exec_);
    if (overflow_.is_raised(exec_) || !detail::is_finite(energy.value_or(0)))
      detail::fail("in these units the results overflow a double");
    return {energy, sources_.coincident_pairs(exec_), sources_.method_used() == GravityMethod::fmm};
  }

 private:
  using Targets = typename GravitySources<Exec>::Targets;
  using Field = typename GravitySources<Exec>::Field;

  static Targets take_points(PlacedArrays<Exec>& arrays, const Points& points) {
    return {arrays.template take<const double**>("position", points.position),
            arrays.template take<const double**>("velocity", points.velocity),
            arrays.template take<const double*>("softening", points.softening)};
  }

  Exec exec_;
  GravitySources<Exec> sources_;
  runtime::Staging staging_;
  detail::HostAlarm<Exec> overflow_;
};

std::unique_ptr<AnySources> make_sources(const GravityOptions& options, bool on_gpu) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  if (on_gpu) return std::make_unique<SourcesOn<runtime::Exec>>(runtime::queue(), options);
  return std::make_unique<SourcesOn<Host>>(Host(), options);
}

/// Checks the names, and warns of options without effect.
GravityOptions gravity_options(double G, const std::string& precision, const std::string& method, double tolerance,
                               const std::string& kernel, bool any_softening) {
  const GravityOptions options{G,
                               0,
                               setup::gravity_precisions.at(precision),
                               [](double /*fraction*/) { look_for_signals(); },
                               setup::gravity_methods.at(method),
                               tolerance,
                               setup::gravity_kernels.at(kernel)};
  setup::check_gravity_options({options.method == GravityMethod::fmm, options.precision == GravityPrecision::fast,
                                options.kernel == GravityKernel::spline, any_softening,
                                tolerance == GravityOptions().tolerance ? std::nullopt : std::optional(tolerance)},
                               front);
  return options;
}

class Sources {
 public:
  Sources(GravityOptions options, double softening, bool on_gpu)
      : held_([&] {
          options.softening = softening;
          return make_sources(options, on_gpu);
        }) {}

  void prepare(const MaybeInput& mass, const MaybeInput& position, const MaybeInput& velocity,
               const MaybeInput& softening) const {
    const Points points{position, velocity, softening};
    call([&] { held_->prepare(mass, points); });
  }

  Outcome evaluate(const MaybeInput& targets, const MaybeInput& at, const MaybeInput& velocity,
                   const MaybeInput& softening, const MaybeOutput& potential, const MaybeOutput& acceleration,
                   const MaybeOutput& jerk) const {
    const Points points{at, velocity, softening};
    const Fields fields{potential, acceleration, jerk};
    Outcome outcome;
    call([&] { outcome = held_->evaluate(targets, points, fields); });
    return outcome;
  }

 private:
  Held<AnySources> held_;
};

}  // namespace

void bind_gravity(nb::module_& m) {
  nb::class_<GravityOptions>(m, "GravityOptions").def_static("checked", gravity_options);
  nb::class_<Sources>(m, "GravitySources")
      .def(nb::init<GravityOptions, double, bool>())
      .def("prepare", &Sources::prepare, "mass"_a, "position"_a, "velocity"_a.none(), "softening"_a.none())
      .def("evaluate", &Sources::evaluate, "targets"_a.none(), "at"_a.none(), "velocity"_a.none(), "softening"_a.none(),
           "potential"_a.none(), "acceleration"_a.none(), "jerk"_a.none());
}

}  // namespace potentia::python
