// Transfers of Exec's memory: straight if MPI can read it, and otherwise through pinned host memory.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/mpi/communicator.hpp>

namespace potentia::detail::mpi {

template <class Exec>
class Transfer {
 public:
  explicit Transfer(Communicator& comm, bool direct = on_host<Exec> || mpi_is_gpu_aware())
      : comm_(comm), direct_(direct) {}

  /// Makes room for transfers of up to that many bytes, so that start() cannot fail.
  void reserve(const Exec& exec, std::size_t sent, std::size_t received) {
    if (direct_) return;
    wait_for(exec);  // the last arrivals may still be on their way to the device
    outbox_.resize(exec, static_cast<Index>(sent));
    inbox_.resize(exec, static_cast<Index>(received));
  }

  /// Waits for the work that is queued. Work that is queued afterwards overlaps the transfer.
  /// Each of the route's elements is `width` values. This and finish() keep their errors for the next agreement.
  template <class T>
  void start(const Exec& exec, const Route& route, const T* from, T* to, Index width = 1) {
    const Region region(comm_, "potentia::mpi::start_exchange");
    const std::size_t bytes = width * sizeof(T);
    to_ = to;
    received_ = route.received() * bytes;
    const std::size_t sent = route.sent() * bytes;
    // The other ranks are already waiting, so a transfer that is larger than was reserved gets room, not an error.
    if (static_cast<Index>(sent) > outbox_.size() || static_cast<Index>(received_) > inbox_.size())
      comm_.do_or_abort([&] { reserve(exec, sent, received_); });
    comm_.attempt_anyway([&] {
      if (!direct_) copy_bytes<PinnedSpace, Own>(exec, outbox_.data(), from, sent);
      wait_for(exec);
    });
    if (direct_)
      comm_.start(route, from, to, bytes);
    else
      comm_.start(route, outbox_.data(), inbox_.data(), bytes);
  }

  /// Work that is queued afterwards sees the arrivals.
  void finish(const Exec& exec) {
    const Region region(comm_, "potentia::mpi::finish_exchange");
    comm_.finish();
    if (!direct_) comm_.attempt_anyway([&] { copy_bytes<Own, PinnedSpace>(exec, to_, inbox_.data(), received_); });
  }

  /// A whole transfer, which makes its own room and starts with an agreement.
  template <class T>
  void exchange(const Exec& exec, const Route& route, const T* from, T* to, Index width = 1) {
    reserve(exec, route.sent() * width * sizeof(T), route.received() * width * sizeof(T));
    comm_.agree();
    start(exec, route, from, to, width);
    finish(exec);
  }

  /// In place, over all ranks.
  template <class T>
  void sum(const Exec& exec, Span<T> values) {
    const ProfilingRegion region("potentia::mpi::sum");
    const std::size_t bytes = values.size() * sizeof(T);
    reserve(exec, bytes, 0);
    if (!direct_) copy_bytes<PinnedSpace, Own>(exec, outbox_.data(), values.data(), bytes);
    wait_for(exec);
    comm_.sum(direct_ ? values.data() : reinterpret_cast<T*>(outbox_.data()), length(values));
    if (!direct_) copy_bytes<Own, PinnedSpace>(exec, values.data(), outbox_.data(), bytes);
  }

 private:
  using Own = typename Exec::memory_space;

  /// Opening a region allocates, so it too can fail.
  struct Region : std::optional<ProfilingRegion> {
    Region(Communicator& comm, const char* name) {
      comm.attempt_anyway([&] { emplace(name); });
    }
  };

  Communicator& comm_;
  bool direct_;
  Buffer<Exec, char, PinnedSpace> outbox_{"potentia::mpi::outbox"}, inbox_{"potentia::mpi::inbox"};
  void* to_ = nullptr;
  std::size_t received_ = 0;
};

}  // namespace potentia::detail::mpi
