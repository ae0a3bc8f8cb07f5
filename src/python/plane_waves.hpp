// What the bindings of projectors, augmentation and atomic fields share.
#pragma once

#include <python/binding.hpp>

#include <potentia/core/buffer.hpp>
#include <potentia/projectors.hpp>

namespace potentia::python {

using Host = Kokkos::DefaultHostExecutionSpace;
using MillerArray = nb::ndarray<const int, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;
using SpeciesList = std::vector<const Pseudopotential*>;

inline std::vector<Pseudopotential> copies_of(const SpeciesList& list) {
  std::vector<Pseudopotential> species;
  for (const Pseudopotential* one : list) species.push_back(*one);
  return species;
}

inline Quadrature quadrature_of(bool as_qe) { return as_qe ? Quadrature::qe : Quadrature::sirius; }

/// A copy of the G-vectors, which can go to either execution space.
class MillerIndices {
 public:
  MillerIndices() = default;
  explicit MillerIndices(const MillerArray& array) : flat_(array.data(), array.data() + array.size()) {}

  /// Calls use(miller[G][3]), and waits.
  template <class Exec, class Use>
  void lend(const Exec& exec, const Use& use) const {
    detail::Buffer<Exec, int> buffer("potentia::projectors::miller");
    const int* indices = buffer.assign(exec, flat_).data();
    use(detail::row_major(indices, buffer.size() / 3, 3));
    detail::wait_for(exec);
  }

 private:
  std::vector<int> flat_;
};

/// An object for the host and one for the device, each of which is built when it is first used.
template <template <class> class Object>
class OnEitherSide {
 public:
  /// make(place) builds it in a std::optional.
  template <class Exec, class Make>
  Object<Exec>& get(const Make& make) {
    std::optional<Object<Exec>>* place = nullptr;
    if constexpr (detail::on_host<Exec>)
      place = &on_host_;
    else
      place = &on_device_;
    if (!*place) make(*place);
    return **place;
  }

  /// Calls change(exec, object) for those that are built. If that fails, they are built anew when next used.
  template <class Change>
  void update(const Change& change) {
    try {
      if (on_host_) change(Host(), *on_host_);
      if (on_device_) change(runtime::queue(), *on_device_);
    } catch (...) {
      on_host_.reset();
      on_device_.reset();
      throw;
    }
  }

 private:
  std::optional<Object<Host>> on_host_;
  std::optional<Object<runtime::Exec>> on_device_;
};

}  // namespace potentia::python
