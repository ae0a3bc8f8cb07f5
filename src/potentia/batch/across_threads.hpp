// The host's form of a batch: each thread takes whole structures, until none is left.
#pragma once

#include <potentia/batch/progress.hpp>
#include <potentia/batch/worker.hpp>

#include <deque>
#include <exception>

namespace potentia::detail::batch {

template <class Exec>
class AcrossThreads {
 public:
  /// Returns the places of the structures that are left to single calls: those that gain from having all threads.
  template <class Result>
  std::vector<Index> run(const Exec& exec, const Tables<Exec>& tables, const std::vector<Structure>& structures,
                         const Request& request, Progress& progress, std::vector<Result>& results) {
    Index all_atoms = 0;
    for (const Structure& structure : structures) all_atoms += static_cast<Index>(structure.positions.size());
    std::vector<Index> chosen, left;
    for (Index place = 0; place < static_cast<Index>(structures.size()); ++place) {
      const auto atoms = static_cast<Index>(structures[place].positions.size());
      const bool is_large = atoms > most_atoms_for_one_thread && 2 * atoms * exec.concurrency() > all_atoms;
      (is_large ? left : chosen).push_back(place);
    }
    share_out(exec, tables, structures, std::move(chosen), request, progress, results);
    return left;
  }

 private:
  template <class Result>
  void share_out(const Exec& exec, const Tables<Exec>& tables, const std::vector<Structure>& structures,
                 std::vector<Index> chosen, const Request& request, Progress& progress, std::vector<Result>& results) {
    // The largest go first, so that the threads finish together.
    std::stable_sort(chosen.begin(), chosen.end(),
                     [&](Index a, Index b) { return structures[a].positions.size() > structures[b].positions.size(); });
    const auto count = static_cast<Index>(chosen.size()), threads = lesser<Index>(exec.concurrency(), count);
    while (static_cast<Index>(threads_.size()) < threads) threads_.emplace_back(tables);
    for (Thread& thread : threads_) thread.reset();
    if (count > 0) {
      const HostThreadsScope alone(HostThreads::one_of_many);
      threads_[0].worker.tables.field(exec);  // which throws for a bad potential
    }

    // A launch ends when the caller is due to be told, since that cannot be done from within one.
    std::atomic<Index> next{0}, done{0};
    const std::function<void(Index)> work = [&](Index number) {
      const HostThreadsScope alone(HostThreads::one_of_many);
      Thread& thread = threads_[number];
      try {
        do {
          if (!thread.job) thread.job = next++;
          if (*thread.job >= count) return;
          const Index place = chosen[*thread.job];
          if (thread.worker.work_on(exec, structures[place], request, results[place]))
            thread.job.reset(), ++done, progress.add(1);
        } while (!progress.is_due());
      } catch (...) {
        thread.failure = std::current_exception();
        next = count;
      }
    };
    while (done < count) {
      for_each_unless_few("potentia::batch::structures", exec, threads, Call{&work}, 2);
      wait_for(exec);
      for (const Thread& thread : threads_)
        if (thread.failure) std::rethrow_exception(thread.failure);
      progress.tell_if_due();
    }
  }

  struct Call {
    const std::function<void(Index)>* work;
    void operator()(Index number) const { (*work)(number); }
  };

  struct Thread {
    explicit Thread(const Tables<Exec>& tables) : worker(tables) {}
    void reset() { worker.drop_work(), job.reset(), failure = nullptr; }

    Worker<Exec> worker;
    std::optional<Index> job;  // a place in `chosen`
    std::exception_ptr failure;
  };
  std::deque<Thread> threads_;
};

}  // namespace potentia::detail::batch
