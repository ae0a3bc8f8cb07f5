// Checks a call to gravity on ranks, and hands it to the multipole method or to the direct sum.
#include <potentia/mpi.hpp>

#include <potentia/gravity/sources.hpp>
#include <potentia/mpi/multipole/divided_multipoles.hpp>
#include <potentia/mpi/ring_sum.hpp>

namespace potentia {
namespace detail::mpi {

template <class Exec>
struct GravityMethods {
  using Particles = typename Gravity<Exec>::Particles;
  using Field = typename Gravity<Exec>::Field;

  Communicator& comm;
  GravityOptions options;
  gravity::Sources<Exec> sources{options};
  std::optional<RingSum<Exec>> ring;
  std::optional<DividedMultipoles<Exec>> multipoles;
  std::optional<MultipoleTotals> by_multipoles;  // of the last sum, unless that was direct

  GravityMethods(Communicator& ranks, GravityOptions given) : comm(ranks), options(std::move(given)) {
    comm.together([&] {
      ring.emplace(comm, options);
      const bool is_fmm = options.method == GravityMethod::fmm;
      if (is_fmm) multipoles.emplace(comm, options);
      comm.require_same("Gravity", "G or the softening", concatenate(std::hexfloat, options.G, options.softening));
      comm.require_same("Gravity", "the kernel", concatenate(static_cast<int>(options.kernel)));
      comm.require_same("Gravity", "the method or its tolerance",
                        concatenate(std::hexfloat, is_fmm ? options.tolerance : 0));
    });
  }

  double sum(const Exec& exec, const GravityCall& call, const Particles& own, const Field& out) {
    by_multipoles.reset();
    GravitySurvey all{{}, length(*own.softening) > 0, bool(out.potential), bool(out.acceleration), bool(out.jerk)};
    if (multipoles) {
      sources.borrow(exec, call.function, own, false);
      gravity::check_outputs(call.function, out, sources.bodies().count());
      all.summary = sources.particles(exec).summary;
    }
    all = comm.merged(all);
    if (multipoles && !all.wants_jerk)
      by_multipoles = multipoles->sum(exec, call, sources.bodies(), all, {*out.potential, *out.acceleration, {}, {}});
    if (by_multipoles) return by_multipoles->energy;
    if (!call.with_energy || all.wants_potential || all.wants_force || all.wants_jerk) ring->field(exec, own, out);
    return call.with_energy ? ring->energy(exec, own) : 0;
  }
};

template <class Exec>
DividedGravity<Exec>::DividedGravity(Communicator& comm, const GravityOptions& options)
    : methods_(std::in_place, comm, options) {}

template <class Exec>
double DividedGravity<Exec>::sum(const Exec& exec, const GravityCall& call, const Particles& own, const Field& out) {
  double energy = 0;
  methods_->comm.together([&] { energy = methods_->sum(exec, call, own, out); });
  return energy;
}

template <class Exec>
Index DividedGravity<Exec>::coincident_pairs() const {
  return methods_->by_multipoles ? methods_->by_multipoles->coincident_pairs : methods_->ring->coincident;
}

template <class Exec>
GravityMethod DividedGravity<Exec>::method_used() const {
  return methods_->by_multipoles ? GravityMethod::fmm : GravityMethod::direct;
}

template <class Exec>
Span<const int> DividedGravity<Exec>::owners() const {
  return methods_->by_multipoles ? methods_->multipoles->owners() : Span<const int>();
}

template <class Exec>
Index DividedGravity<Exec>::particles_away() const {
  return methods_->by_multipoles ? methods_->by_multipoles->particles_away : 0;
}

template <class Exec>
struct GravityOnRanks {
  Communicator comm;
  DividedGravity<Exec> gravity;
  GravityOnRanks(MPI_Comm given, const GravityOptions& options) : comm(given), gravity(comm, options) {}
};

}  // namespace detail::mpi

namespace mpi {

template <class Exec>
Gravity<Exec>::Gravity(MPI_Comm comm, const GravityOptions& options) : state_(std::in_place, comm, options) {}

template <class Exec>
double Gravity<Exec>::energy(const Exec& exec, const Particles& own) {
  const detail::ProfilingRegion region("potentia::mpi::Gravity::energy");
  return state_->gravity.sum(exec, {"mpi::Gravity::energy", true}, own, {});
}

template <class Exec>
double Gravity<Exec>::energy_and_field(const Exec& exec, const Particles& own, const Field& out) {
  const detail::ProfilingRegion region("potentia::mpi::Gravity::energy_and_field");
  return state_->gravity.sum(exec, {"mpi::Gravity::energy_and_field", true}, own, out);
}

template <class Exec>
void Gravity<Exec>::field(const Exec& exec, const Particles& own, const Field& out) {
  const detail::ProfilingRegion region("potentia::mpi::Gravity::field");
  state_->gravity.sum(exec, {"mpi::Gravity::field"}, own, out);
}

template <class Exec>
std::int64_t Gravity<Exec>::coincident_pairs() const {
  return state_->gravity.coincident_pairs();
}

template <class Exec>
GravityMethod Gravity<Exec>::method_used() const {
  return state_->gravity.method_used();
}

}  // namespace mpi

#define POTENTIA_GRAVITY_ON_RANKS(Exec)             \
  template class detail::mpi::DividedGravity<Exec>; \
  template class mpi::Gravity<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_GRAVITY_ON_RANKS)

}  // namespace potentia
