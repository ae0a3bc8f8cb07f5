// Shares out a list of structures: most go to the form that suits the space, and the rest one by one.
#include <potentia/batch.hpp>

#include <potentia/batch/across_threads.hpp>
#include <potentia/batch/in_parts.hpp>

namespace potentia::detail::batch {

template <class Exec>
struct BatchState {
  Worker<Exec> worker;
  std::conditional_t<vector_form<Exec>, AcrossThreads<Exec>, InParts<Exec>> together;

  explicit BatchState(const Tables<Exec>& tables) : worker(tables) {}

  template <class Result>
  std::vector<Result> run(const Exec& exec, const std::vector<Structure>& structures, const Request& request,
                          const BatchOptions& options) {
    if (options.atoms_per_part < 1)
      fail("potentia::BatchOptions: atoms_per_part is ", options.atoms_per_part, ", expected one or more");
    worker.drop_work();
    std::vector<Result> results(structures.size());
    Progress progress(options);
    const std::vector<Index> left = together.run(exec, worker.tables, structures, request, progress, results);
    if (!left.empty() || structures.empty()) worker.tables.field(exec);  // which throws for a bad potential
    for (const Index place : left) {
      while (!worker.work_on(exec, structures[place], request, results[place])) progress.tell_if_due();
      progress.add(1);
      progress.tell_if_due();
    }
    progress.tell();
    return results;
  }
};

template <class Exec>
Batch<Exec>::Batch(const AnyPotential<Exec>& potential, const std::vector<std::string>& elements,
                   ForcePrecision precision)
    : state_(std::in_place, Tables<Exec>(potential, elements, precision)) {}

template <class Exec>
std::vector<Evaluated> Batch<Exec>::evaluate(const Exec& exec, const std::vector<Structure>& structures,
                                             const BatchOptions& options) {
  const ProfilingRegion region("potentia::evaluate");
  return state_->template run<Evaluated>(exec, structures, {{}, 0, options.per_atom, options.atoms_per_part}, options);
}

template <class Exec>
std::vector<Relaxed> Batch<Exec>::relax(const Exec& exec, const std::vector<Structure>& structures,
                                        const RelaxOptions& settings, std::int64_t most_steps,
                                        const BatchOptions& options) {
  const ProfilingRegion region("potentia::relax");
  md::require_positive("relax", "fmax", settings.fmax);
  md::require_positive("relax", "the skin", settings.skin, true);
  md::require_positive("relax", "the number of steps", static_cast<double>(most_steps), true);
  md::check_pressures("relax", settings.cell, settings.pressure, settings.axis_pressures);
  return state_->template run<Relaxed>(exec, structures,
                                       {settings, most_steps, options.per_atom, options.atoms_per_part}, options);
}

#define POTENTIA_BATCH(Exec) template class Batch<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_BATCH)

}  // namespace potentia::detail::batch
