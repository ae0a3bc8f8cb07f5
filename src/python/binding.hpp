// What the parts of the extension share. The Python package has already placed, typed and ordered each array.
#pragma once

#include <runtime/runtime.hpp>
#include <setup/front.hpp>
#include <setup/names.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <complex>

namespace potentia::python {

namespace nb = nanobind;
using runtime::Index;
using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;
using Complex = Kokkos::complex<double>;

template <class T>
struct Standard {
  using type = T;
};
template <class T>
struct Standard<Kokkos::complex<T>> {
  using type = std::complex<T>;
};

template <class T, class Ndarray>
bool holds(const Ndarray& array) {
  return array.dtype() == nb::dtype<typename Standard<T>::type>();
}

/// The array's own memory, with its strides.
template <class Data, class Ndarray>
detail::Array<Data> view(const char* name, const Ndarray& array) {
  using View = detail::Array<Data>;
  if (int(array.ndim()) != int(View::rank))
    detail::fail(name, " has ", array.ndim(), " axes, expected ", int(View::rank));
  if (!holds<typename View::non_const_value_type>(array)) detail::fail(name, " has the wrong dtype");
  Kokkos::LayoutStride layout;
  for (int d = 0; d < int(View::rank); ++d) {
    layout.dimension[d] = array.shape(d);
    layout.stride[d] = array.size() > 0 && array.shape(d) > 1 ? array.stride(d) : 1;
  }
  return View(static_cast<typename View::value_type*>(array.data()), layout);
}

/// A NumPy array that takes over the vector's memory. T is a number, or a std::array of them for a second axis.
template <class T>
auto to_numpy(std::vector<T> values) {
  auto* const kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(kept, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  if constexpr (std::is_arithmetic_v<T>) {
    return nb::ndarray<nb::numpy, T>(kept->data(), {kept->size()}, owner);
  } else {
    using Number = typename T::value_type;
    return nb::ndarray<nb::numpy, Number>(reinterpret_cast<Number*>(kept->data()), {kept->size(), std::tuple_size_v<T>},
                                          owner);
  }
}

/// Python, as the setup layer speaks through it. Its warnings take the GIL, so they must not come within call().
extern const setup::Front front;

/// Runs the work without the GIL.
inline void call(const std::function<void()>& work) {
  const nb::gil_scoped_release released;
  runtime::call(work);
}

/// Lets Ctrl-C end a long call. It takes the GIL only ten times a second, since that may mean waiting for a thread.
inline void look_for_signals() {
  using Clock = std::chrono::steady_clock;
  thread_local Clock::time_point last_look;
  if (Clock::now() - last_look < std::chrono::milliseconds(100)) return;
  const nb::gil_scoped_acquire held;
  last_look = Clock::now();
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// Runs work(exec) where the array lives, and waits for it.
template <class Ndarray, class Work>
void call_beside(const Ndarray& array, const Work& work) {
  const auto run = [&](const auto& exec) {
    work(exec);
    detail::wait_for(exec);
  };
  call([&] {
    if (array.device_type() == nb::device::cpu::value) return run(Kokkos::DefaultHostExecutionSpace());
    if (detail::on_host<runtime::Exec>) detail::fail("this build of Potentia has no GPU back end");
    if (array.size() > 0 && !runtime::is_within_reach(array.data())) detail::fail("the GPU cannot reach this array");
    run(runtime::queue());
  });
}

/// A Python object's hold on something with Views, which may have to go first when the process ends.
template <class T>
class Held {
 public:
  /// make() returns a std::unique_ptr<T>.
  template <class Make>
  explicit Held(const Make& make) {
    call([&] { token_ = runtime::keep(make()); });
  }
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() {
    const nb::gil_scoped_release released;  // a call that holds the lock may be waiting for the GIL
    runtime::release(token_);
  }

  /// Only within a call.
  T& operator*() const { return static_cast<T&>(*runtime::find(token_)); }
  T* operator->() const { return &**this; }

 private:
  runtime::Token token_ = 0;
};

void bind_kernels(nb::module_& m);
void bind_pseudopotential(nb::module_& m);
void bind_projectors(nb::module_& m);
void bind_augmentation(nb::module_& m);
void bind_atoms(nb::module_& m);
void bind_forces(nb::module_& m);
void bind_potentials(nb::module_& m);
void bind_batches(nb::module_& m);
void bind_md(nb::module_& m);
void bind_gravity(nb::module_& m);
void bind_resident(nb::module_& m);
void bind_grid(nb::module_& m);
void bind_nbody(nb::module_& m);
void bind_particle_files(nb::module_& m);
void bind_rebound(nb::module_& m);

}  // namespace potentia::python
