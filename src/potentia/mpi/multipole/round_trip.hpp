// Takes each particle to the rank that sums it, and its field back.
#pragma once

#include <potentia/gravity/request.hpp>
#include <potentia/mpi/grouping.hpp>
#include <potentia/mpi/multipole/mail.hpp>

namespace potentia::detail::mpi {

/// The particles that stay come first.
struct Destination {
  Span<const int> owners;
  int home;
  KOKKOS_FUNCTION int operator()(Index i) const { return owners(i) == home ? 0 : 1 + owners(i); }
};

/// The rows of the caller's particles. Those that stay lie in the inbox, before the arrivals, and the rest in the
/// outbox.
struct TravelRows {
  Span<const std::uint64_t> order;
  Index staying, width;
  double *inbox, *outbox;

  KOKKOS_FUNCTION Index particle(Index place) const { return static_cast<Index>(order(place)); }
  KOKKOS_FUNCTION double* row(Index place) const {
    return place < staying ? inbox + width * place : outbox + width * (place - staying);
  }
};

struct PackParticles : TravelRows {
  gravity::Bodies bodies;

  KOKKOS_FUNCTION void operator()(Index place) const {
    const Index i = particle(place);
    double* const values = row(place);
    values[0] = bodies.mass(i);
    for (int c = 0; c < 3; ++c) values[1 + c] = bodies.position(i, c);
    if (width > 4) values[4] = bodies.softening_of(i);
  }
};

struct UnpackFields : TravelRows {
  Array<double*> potential;
  Array<double**> acceleration;

  KOKKOS_FUNCTION void operator()(Index place) const {
    const Index i = particle(place);
    const double* const values = row(place);
    if (length(potential) > 0) potential(i) = values[0];
    if (length(acceleration) > 0)
      for (int c = 0; c < 3; ++c) acceleration(i, c) = values[1 + c];
  }
};

template <class Exec>
class RoundTrip {
 public:
  RoundTrip(Communicator& comm, Mail<Exec>& mail) : comm_(comm), mail_(mail) {}

  /// Returns the particles that this rank is to sum. They hold until the mail is used again.
  gravity::Bodies send(const Exec& exec, const gravity::Bodies& own, Span<const int> owners, bool with_softening) {
    const ProfilingRegion region("potentia::mpi::send_particles");
    const std::vector<Index> firsts =
        grouping_.sort(exec, own.count(), 1 + comm_.size(), Destination{owners, comm_.rank()});
    staying_ = firsts[1];
    std::vector<Index> counts(comm_.size());
    for (int rank = 0; rank < comm_.size(); ++rank) counts[rank] = firsts[rank + 2] - firsts[rank + 1];
    route_ = comm_.route(counts);

    const TravelRows rows = make_room(exec, with_softening ? 5 : 4);
    for_each("potentia::mpi::pack_particles", exec, own.count(), PackParticles{rows, own});
    mail_.exchange(exec, route_, rows.outbox, rows.inbox + rows.width * staying_, rows.width);
    gravity::Bodies arrived = own;
    arrived.mass = column(rows, 0);
    arrived.position = triple(rows, 1);
    arrived.softening = with_softening ? column(rows, 4) : Array<double*>();
    return arrived;
  }

  /// deliver(out) must write the field of the particles that send() returned, with the factors of `to`.
  template <class Deliver>
  void bring_back(const Exec& exec, const gravity::Output& to, bool with_force, const Deliver& deliver) {
    const ProfilingRegion region("potentia::mpi::return_fields");
    const TravelRows rows = make_room(exec, with_force ? 4 : 1);
    gravity::Output here = to;
    here.potential = column(rows, 0);
    here.acceleration = with_force ? triple(rows, 1) : Array<double**>();
    deliver(here);
    mail_.exchange(exec, {route_.in, route_.out}, rows.inbox + rows.width * staying_, rows.outbox, rows.width);
    for_each("potentia::mpi::unpack_fields", exec, length(rows.order),
             UnpackFields{rows, to.potential, to.acceleration});
    wait_for(exec);
  }

  /// Of this rank's own particles.
  Index sent() const { return route_.sent(); }

 private:
  Index held() const { return staying_ + route_.received(); }

  TravelRows make_room(const Exec& exec, Index width) {
    return {grouping_.order(), staying_, width, mail_.inbox.resize(exec, width * held()).data(),
            mail_.outbox.resize(exec, width * sent()).data()};
  }
  Array<double*> column(const TravelRows& rows, int first) const {
    return Array<double*>(rows.inbox + first, Kokkos::LayoutStride(held(), rows.width));
  }
  Array<double**> triple(const TravelRows& rows, int first) const {
    return Array<double**>(rows.inbox + first, Kokkos::LayoutStride(held(), rows.width, 3, 1));
  }

  Communicator& comm_;
  Mail<Exec>& mail_;
  Grouping<Exec> grouping_;
  Route route_;
  Index staying_ = 0;
};

}  // namespace potentia::detail::mpi
