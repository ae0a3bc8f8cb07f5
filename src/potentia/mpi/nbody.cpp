// Leapfrog on the ranks of a communicator. Particles follow the multipole method's division, so that a sum sends few.
#include <potentia/mpi.hpp>

#include <potentia/core/math.hpp>
#include <potentia/core/partition_point.hpp>
#include <potentia/mpi/divided_gravity.hpp>
#include <potentia/mpi/shuffle.hpp>
#include <potentia/nbody/processes.hpp>

namespace potentia {
namespace detail::mpi {

/// The numbers of the particles that a rank holds. Until they first move, those are its share's.
struct ParticleNumbers {
  Span<const Index> listed;
  Index first;
  KOKKOS_FUNCTION Index operator()(Index i) const { return length(listed) > 0 ? listed(i) : first + i; }
};

struct ListParticleNumbers {
  ParticleNumbers numbers;
  Span<Index> listed;
  KOKKOS_FUNCTION void operator()(Index i) const { listed(i) = numbers(i); }
};

struct FindLostParticle {
  ParticleNumbers numbers;
  Array<const double**> x;
  KOKKOS_FUNCTION void operator()(Index i, FirstRow& first) const {
    if (!are_finite(x(i, 0), x(i, 1), x(i, 2))) first.note(numbers(i));
  }
};

/// The rank whose share has a particle.
struct HomeOfParticle {
  ParticleNumbers numbers;
  Span<const Index> ends;  // of the shares

  KOKKOS_FUNCTION int operator()(Index i) const {
    return static_cast<int>(partition_point(0, length(ends) - 1, [&](Index rank) { return ends(rank) <= numbers(i); }));
  }
};

struct PlaceInShare {
  Span<const Index> numbers;
  Index first;
  const double* arrived;
  double* rows;

  KOKKOS_FUNCTION void operator()(Index k) const {
    for (int c = 0; c < 3; ++c) rows[3 * (numbers(k) - first) + c] = arrived[3 * k + c];
  }
};

template <class Exec>
class NBodyRanks final : public nbody::Processes<Exec> {
 public:
  using typename nbody::Processes<Exec>::Particles;
  using typename nbody::Processes<Exec>::Field;

  explicit NBodyRanks(MPI_Comm comm) : comm_(comm) {}

  void together(const std::function<void()>& work) override { comm_.together(work); }
  void agree() override { comm_.agree(); }
  void require_same(const char* function, const char* what, std::uint64_t value) override {
    comm_.require_same(function, what, std::to_string(value));
  }
  Sums<double, 8> sum(const Sums<double, 8>& own) override { return comm_.merged(own); }
  std::uint64_t in_turn(std::uint64_t value, const std::function<std::uint64_t(std::uint64_t)>& change) override {
    return comm_.in_turn(value, change);
  }

  nbody::Whole start(const Exec& exec, const NBodyState& share, const NBodyOptions& options) override {
    if (options.integrator != NBodyIntegrator::leapfrog)
      fail("potentia::mpi::NBody: Hermite runs on one process only; on ranks, choose leapfrog and give it a step, dt");
    gravity_.emplace(comm_, options.gravity);
    own_ = static_cast<Index>(share.mass.size());
    std::vector<Index> ends = comm_.from_each_rank(own_);
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    first_ = ends[comm_.rank()] - own_, count_ = ends.back();
    ends_.assign(exec, ends);

    // The first rank with particles gives the time and the run's memory, so that an empty share may be blank.
    const bool speaks = count_ > 0 ? first_ == 0 && own_ > 0 : comm_.rank() == 0;
    const auto spoken = [&](const auto& values) {
      return comm_.from_all_ranks(speaks ? values : std::decay_t<decltype(values)>());
    };
    const double time = spoken(std::vector<double>{share.time})[0];
    const std::uint64_t fingerprint = spoken(std::vector<std::uint64_t>{share.memory.fingerprint})[0];
    const std::vector<double> run = spoken(share.memory.run);
    if (own_ > 0 && is_finite(time) && share.time != time)
      fail("potentia::mpi::NBody: the ranks differ in the state's time");
    const auto lengths = comm_.merged(Sums<Index, 2>{
        {static_cast<Index>(share.softening.size()), static_cast<Index>(share.memory.particles.size())}});
    return {first_, count_, lengths[0] > 0, time, fingerprint, run, lengths[1]};
  }

  void field(const Exec& exec, const Particles& held, const Field& out, bool is_part_of_run) override {
    refuse_lost(exec, held);
    gravity_->sum(exec, {"NBody", false, is_part_of_run}, held, out);
  }
  double energy(const Exec& exec, const Particles& held) override {
    refuse_lost(exec, held);
    return gravity_->sum(exec, {"NBody", true, false}, held, {});
  }

  /// Nothing changes until all ranks have all that they need, so an error loses nothing.
  void regroup(const Exec& exec, std::initializer_list<nbody::Column<Exec>> columns) override {
    if (gravity_->particles_away() <= count_ / 32) return;
    const ProfilingRegion region("potentia::mpi::regroup_particles");
    const Span<const int> owners = gravity_->owners();
    Shuffle<Exec> shuffle(exec, comm_, length(owners), owners);
    Buffer<Exec, Index> numbers("potentia::mpi::particle_numbers");
    move_numbers(exec, shuffle, length(owners), numbers);
    for (const auto& column : columns)
      if (column.width > 0) shuffle.move(exec, column.values.data(), column.spare, column.width);
    comm_.agree();
    for (const auto& column : columns) std::swap(column.values, column.spare);
    std::swap(numbers_, numbers);
    has_moved_ = true;
  }

  nbody::PhaseSpace sent_home(const Exec& exec, const nbody::PhaseSpace& held, Buffer<Exec, double>& room) override {
    if (!has_moved_) return held;
    const ProfilingRegion region("potentia::mpi::send_particles_home");
    Shuffle<Exec> shuffle(exec, comm_, held.count, HomeOfParticle{numbers(), *ends_});
    Buffer<Exec, Index> numbers("potentia::mpi::particle_numbers");
    Buffer<Exec, double> arrived("potentia::mpi::arrived_particles");
    move_numbers(exec, shuffle, held.count, numbers);
    double* const x = room.resize(exec, 6 * own_).data();
    double* const v = x + 3 * own_;
    for (const auto& [from, to] : {std::pair(held.x, x), std::pair(held.v, v)}) {
      shuffle.move(exec, from, arrived, 3);
      for_each("potentia::mpi::place_in_share", exec, own_, PlaceInShare{*numbers, first_, arrived.data(), to});
      wait_for(exec);
    }
    return {x, v, own_, held.time};
  }

 private:
  ParticleNumbers numbers() const { return {*numbers_, first_}; }

  void move_numbers(const Exec& exec, Shuffle<Exec>& shuffle, Index held, Buffer<Exec, Index>& to) const {
    Buffer<Exec, Index> listed("potentia::mpi::particle_numbers");
    for_each("potentia::mpi::list_numbers", exec, held, ListParticleNumbers{numbers(), listed.resize(exec, held)});
    shuffle.move(exec, listed.data(), to, 1);
  }

  /// Gravity's own check would name the particle by its row on this rank.
  void refuse_lost(const Exec& exec, const Particles& held) const {
    const auto lost = reduce<FirstRow>("potentia::mpi::find_lost_particle", exec, length(*held.mass),
                                       FindLostParticle{numbers(), *held.position});
    if (lost.found()) fail("potentia::NBody: particle ", lost.row, ": its position is not finite");
  }

  Communicator comm_;
  std::optional<DividedGravity<Exec>> gravity_;
  Index first_ = 0, own_ = 0, count_ = 0;  // the share's first number and its length, and all shares' length
  bool has_moved_ = false;
  Buffer<Exec, Index> ends_{"potentia::mpi::ends_of_shares"}, numbers_{"potentia::mpi::particle_numbers"};
};

}  // namespace detail::mpi

namespace mpi {

template <class Exec>
NBody<Exec>::NBody(MPI_Comm comm, const Exec& exec, const Particles& share, const NBodyOptions& options,
                   const ExternalField<Exec>& field)
    : potentia::NBody<Exec>(std::make_unique<detail::mpi::NBodyRanks<Exec>>(comm), exec, share, options, field) {}

template <class Exec>
NBody<Exec>::NBody(MPI_Comm comm, const Exec& exec, const NBodyState& share, const NBodyOptions& options,
                   const ExternalField<Exec>& field)
    : potentia::NBody<Exec>(std::make_unique<detail::mpi::NBodyRanks<Exec>>(comm), exec, share, options, field) {}

#define POTENTIA_DIVIDED_NBODY(Exec) template class NBody<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_DIVIDED_NBODY)

}  // namespace mpi
}  // namespace potentia
