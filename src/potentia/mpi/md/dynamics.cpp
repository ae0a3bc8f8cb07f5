// The drivers of md/ on the ranks of a communicator.
#include <potentia/mpi.hpp>

#include <potentia/md/simulation.hpp>
#include <potentia/mpi/md/divided_system.hpp>

namespace potentia {
namespace detail::mpi::domains {

template <class Exec>
class Ranks final : public md::Processes<Exec> {
 public:
  Ranks(MPI_Comm comm, std::shared_ptr<potentia::mpi::Load> load) : comm_(comm), load_(std::move(load)) {}

  void together(const std::function<void()>& work) override { comm_.together(work); }
  void attempt(const std::function<void()>& work) override { comm_.attempt(work); }
  void require_same(const char* function, const char* what, const std::string& description) override {
    comm_.require_same(function, what, description);
  }

  md::Reduction merged(const md::Reduction& own) override { return comm_.merged(own); }
  std::vector<md::AtomKind> from_all(const std::vector<md::AtomKind>& own) override {
    return comm_.from_all_ranks(own);
  }
  Index sum_before(Index own) override {
    const std::vector<Index> values = comm_.from_each_rank(own);
    return std::accumulate(values.begin(), values.begin() + comm_.rank(), Index{0});
  }

  std::unique_ptr<md::System<Exec>> make_system(const Exec& exec, std::unique_ptr<ForceField<Exec>> field,
                                                const Structure& share, double skin) override {
    return std::make_unique<DividedSystem<Exec>>(exec, *this, comm_, std::move(field), share, skin, load_.get());
  }

 private:
  Communicator comm_;
  std::shared_ptr<potentia::mpi::Load> load_;  // null for a single evaluation
};

}  // namespace detail::mpi::domains

namespace mpi {

template <class Exec>
ForceResults evaluate(MPI_Comm comm, const Exec& exec, const PotentialRef<Exec>& potential, const Structure& share,
                      ForcePrecision precision) {
  const detail::ProfilingRegion region("potentia::mpi::evaluate");
  detail::mpi::domains::Ranks<Exec> ranks(comm, nullptr);
  ForceResults results;
  ranks.together([&] {
    const Structure bare{share.cell, share.type_names, share.types, share.positions, {}, {}};
    const detail::md::Simulation<Exec> once("evaluate", exec, ranks,
                                            detail::md::field_maker(exec, potential, precision), std::nullopt, bare, 0);
    results = once.system().results(exec);
  });
  return results;
}

template <class Exec>
Dynamics<Exec>::Dynamics(MPI_Comm comm, const Exec& exec, const PotentialRef<Exec>& potential, const Structure& share,
                         const DynamicsOptions& options)
    : potentia::Dynamics<Exec>(std::make_unique<detail::mpi::domains::Ranks<Exec>>(comm, load_), exec, potential, share,
                               options) {}

template <class Exec>
Relaxation<Exec>::Relaxation(MPI_Comm comm, const Exec& exec, const PotentialRef<Exec>& potential,
                             const Structure& share, const RelaxOptions& options)
    : potentia::Relaxation<Exec>(std::make_unique<detail::mpi::domains::Ranks<Exec>>(comm, load_), exec, potential,
                                 share, options) {}

#define POTENTIA_DIVIDED(Exec)                                                                                        \
  template ForceResults evaluate(MPI_Comm, const Exec&, const PotentialRef<Exec>&, const Structure&, ForcePrecision); \
  template class Dynamics<Exec>;                                                                                      \
  template class Relaxation<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_DIVIDED)

}  // namespace mpi
}  // namespace potentia
