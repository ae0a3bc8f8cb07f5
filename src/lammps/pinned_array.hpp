// The KOKKOS package copies all positions, velocities and forces to the host at each line of thermo output, and on
// every step for a fix that runs on the host. Into page-locked memory a GPU copies several times as fast.
#pragma once

#include <Kokkos_Core.hpp>

#include <any>

namespace potentia::lammps {

/// Keeps one of LAMMPS's host Views page-locked. It also keeps the View alive, so that locked memory is never freed.
class PinnedArray {
 public:
  PinnedArray() = default;
  PinnedArray(const PinnedArray&) = delete;
  PinnedArray& operator=(const PinnedArray&) = delete;
  ~PinnedArray() { unlock(); }

  /// LAMMPS replaces a View when the atoms outgrow it, so this must be called again from time to time.
  template <class View>
  void follow(const View& view) {
    if (view.data() == data_) return;
    unlock();
    view_ = view;
    data_ = view.data();
#ifdef KOKKOS_ENABLE_CUDA
    const std::size_t bytes = view.span() * sizeof(typename View::value_type);
    if (bytes < 1 << 20) return;
    is_locked_ = cudaHostRegister(data_, bytes, cudaHostRegisterDefault) == cudaSuccess;
    if (!is_locked_) cudaGetLastError();  // the copies are then merely slower
#endif
  }

 private:
  void unlock() {
#ifdef KOKKOS_ENABLE_CUDA
    if (is_locked_) cudaHostUnregister(data_);
#endif
    is_locked_ = false;
  }

  std::any view_;
  void* data_ = nullptr;
  bool is_locked_ = false;
};

}  // namespace potentia::lammps
