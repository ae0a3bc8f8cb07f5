// Resident sources. A block is small, so its arrays are on the host, and a GPU reaches them through pinned memory.
#include <python/binding.hpp>

#include <potentia/core/buffer.hpp>
#include <potentia/gravity.hpp>

#include <deque>

namespace potentia::python {
namespace {

/// Row-major NumPy arrays.
template <class T>
using HostArray = std::optional<nb::ndarray<T, nb::c_contig, nb::device::cpu>>;
using Numbers = HostArray<const double>;

struct OrbitArrays {
  Numbers mass, position, velocity, acceleration, jerk, time, softening;
};
struct BlockArrays {
  HostArray<const int> targets;
  Numbers position, velocity, softening;
  HostArray<double> potential, acceleration, jerk, distance;
  HostArray<int> nearest;
};

struct AnyResident : runtime::Resource {
  /// Without indices, it replaces all particles.
  virtual void store(const HostArray<const int>& indices, const OrbitArrays& given) = 0;
  virtual void evaluate(double time, const BlockArrays& block) = 0;
};

template <class Exec>
class ResidentOn : public AnyResident {
 public:
  ResidentOn(const Exec& exec, const GravityOptions& options) : exec_(exec), sources_(options) {}

  void store(const HostArray<const int>& indices, const OrbitArrays& given) override {
    begin_call();
    const typename ResidentSources<Exec>::Particles particles{
        column(given.mass), rows(given.position), rows(given.velocity),   rows(given.acceleration),
        rows(given.jerk),   column(given.time),   column(given.softening)};
    if (indices)
      sources_.update(exec_, column(indices), particles);
    else
      sources_.prepare(exec_, particles);
  }

  void evaluate(double time, const BlockArrays& block) override {
    begin_call();
    const typename ResidentSources<Exec>::Field out{column(block.potential), rows(block.acceleration),
                                                    rows(block.jerk)};
    const typename ResidentSources<Exec>::Nearest nearest{column(block.nearest), column(block.distance)};
    if (block.targets)
      sources_.field_on(exec_, time, column(block.targets), out, nearest);
    else
      sources_.field_at(exec_, time, {rows(block.position), rows(block.velocity), column(block.softening)}, out,
                        nearest);
    for (const Copy& copy : outputs_) std::memcpy(copy.to, copy.from, copy.bytes);
  }

 private:
  struct Copy {
    void* to;
    const void* from;
    std::size_t bytes;
  };
  template <class Data>
  using Rows = Kokkos::View<Data, Kokkos::LayoutRight, detail::HostVisibleSpace<Exec>, detail::Unmanaged>;

  void begin_call() {
    used_ = 0;
    outputs_.clear();
  }

  /// Where the kernels can use the array.
  template <class T>
  T* placed(const HostArray<T>& array) {
    if (detail::on_host<Exec> || array->size() == 0) return array->data();
    if (used_ == rooms_.size()) rooms_.emplace_back("potentia::pinned");
    void* const room = rooms_[used_++].resize(exec_, static_cast<Index>(array->nbytes())).data();
    if constexpr (std::is_const_v<T>)
      std::memcpy(room, array->data(), array->nbytes());
    else
      outputs_.push_back({array->data(), room, array->nbytes()});
    return static_cast<T*>(room);
  }

  template <class T>
  ViewRef<Exec, T*> column(const HostArray<T>& array) {
    if (!array) return {};
    return Rows<T*>(placed(array), array->size());
  }
  template <class T>
  ViewRef<Exec, T**> rows(const HostArray<T>& array) {
    if (!array) return {};
    return Rows<T**>(placed(array), array->size() / 3, 3);
  }

  Exec exec_;
  ResidentSources<Exec> sources_;
  std::deque<detail::Buffer<Exec, char, detail::HostVisibleSpace<Exec>>> rooms_;
  std::size_t used_ = 0;
  std::vector<Copy> outputs_;
};

class Resident {
 public:
  Resident(GravityOptions options, double softening, bool on_gpu)
      : held_([&]() -> std::unique_ptr<AnyResident> {
          using Host = Kokkos::DefaultHostExecutionSpace;
          options.softening = softening;
          if (on_gpu) return std::make_unique<ResidentOn<runtime::Exec>>(runtime::queue(), options);
          return std::make_unique<ResidentOn<Host>>(Host(), options);
        }) {}

  void store(const HostArray<const int>& indices, const Numbers& mass, const Numbers& position, const Numbers& velocity,
             const Numbers& acceleration, const Numbers& jerk, const Numbers& time, const Numbers& softening) const {
    const OrbitArrays given{mass, position, velocity, acceleration, jerk, time, softening};
    call([&] { held_->store(indices, given); });
  }

  void evaluate(double time, const HostArray<const int>& targets, const Numbers& at, const Numbers& velocity,
                const Numbers& softening, const HostArray<double>& potential, const HostArray<double>& acceleration,
                const HostArray<double>& jerk, const HostArray<int>& nearest, const HostArray<double>& distance) const {
    const BlockArrays block{targets, at, velocity, softening, potential, acceleration, jerk, distance, nearest};
    call([&] { held_->evaluate(time, block); });
  }

 private:
  Held<AnyResident> held_;
};

}  // namespace

void bind_resident(nb::module_& m) {
  using namespace nb::literals;
  nb::class_<Resident>(m, "ResidentSources")
      .def(nb::init<GravityOptions, double, bool>())
      .def("store", &Resident::store, "indices"_a.none(), "mass"_a, "position"_a, "velocity"_a, "acceleration"_a.none(),
           "jerk"_a.none(), "time"_a, "softening"_a.none())
      .def("evaluate", &Resident::evaluate, "time"_a, "targets"_a.none(), "at"_a.none(), "velocity"_a.none(),
           "softening"_a.none(), "potential"_a, "acceleration"_a, "jerk"_a.none(), "nearest"_a, "distance"_a);
}

}  // namespace potentia::python
