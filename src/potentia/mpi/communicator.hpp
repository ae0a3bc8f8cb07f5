// Collective operations that cannot hang on an error: whatever one rank throws, all ranks throw.
//
// Each operation here starts with agree(). A rank that fails inside together() goes straight to an agree() of its own,
// which meets the others' next one, wherever that is.
#pragma once

#include <potentia/core/error.hpp>
#include <potentia/core/hash.hpp>

#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

namespace potentia::detail::mpi {

/// Which runs of elements go to which ranks, and come from which.
struct Route {
  struct Leg {
    int rank;
    std::int64_t first, count;
  };
  std::vector<Leg> out, in;

  static std::int64_t total(const std::vector<Leg>& legs) {
    return legs.empty() ? 0 : legs.back().first + legs.back().count;
  }
  std::int64_t sent() const { return total(out); }
  std::int64_t received() const { return total(in); }
};

/// Marks an error that all ranks are throwing.
struct Agreed {};

class Communicator {
 public:
  /// Longer transfers and sums are cut into messages of `longest_message` bytes, since MPI counts in int and some of
  /// its transports fail at 2 GiB.
  explicit Communicator(MPI_Comm comm, std::int64_t longest_message = 1 << 30);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Throws on all ranks if one has failed.
  void agree();
  template <class Work>
  void together(const Work& work) {
    attempt(work);
    agree();
  }
  /// Runs local work between two transfers, which must take place even if the work fails. So an error is kept for the
  /// next agree(), and until then further attempts are skipped.
  template <class Work>
  void attempt(const Work& work) {
    try {
      if (!has_failed()) work();
    } catch (const Agreed&) {
      throw;
    } catch (...) {
      keep_exception();
    }
  }
  /// attempt() for work that a transfer needs, so it is never skipped.
  template <class Work>
  void attempt_anyway(const Work& work) noexcept {
    try {
      work();
    } catch (...) {
      keep_exception();
    }
  }
  /// The last resort, for work without which a transfer cannot take place: an error is printed, and ends the job.
  template <class Work>
  void do_or_abort(const Work& work) noexcept {
    try {
      work();
    } catch (...) {
      keep_exception();
      abort();
    }
  }
  bool has_failed() const { return failure_.exists; }

  /// Throws unless all ranks describe an argument in the same words.
  void require_same(const char* function, const char* what, const std::string& description);
  std::vector<std::int64_t> from_each_rank(std::int64_t value);
  /// Makes a route from the number of elements that go to each rank.
  Route route(const std::vector<std::int64_t>& counts);
  /// Each rank in its turn changes the value. All get the last one's.
  std::uint64_t in_turn(std::uint64_t value, const std::function<std::uint64_t(std::uint64_t)>& change);
  /// In place. T is float or double.
  template <class T>
  void sum(T* values, std::int64_t count);

  /// Combines the ranks' values, in their order, with Value::merge. A small Value travels with the agreement itself.
  template <class Value>
  Value merged(Value value) {
    merge(&value, sizeof(Value), [](const void* earlier, void* later) {
      Value first, second;
      std::memcpy(&first, earlier, sizeof(Value));
      std::memcpy(&second, later, sizeof(Value));
      first.merge(second);
      std::memcpy(later, &first, sizeof(Value));
    });
    return value;
  }

  /// Starts a transfer. Nothing may throw between the last agree() and finish(), so put any work there in attempt().
  void start(const Route& route, const void* from, void* to, std::size_t element_bytes);
  void finish();

  /// Takes row i of a host array to the rank to[i]. Rows arrive in the order of their senders, and then in their own.
  template <class T>
  std::vector<T> deliver(const std::vector<int>& to, const std::vector<T>& rows, std::size_t width = 1) {
    std::vector<std::int64_t> counts(size_), next(size_);
    for (const int rank : to) ++counts[rank];
    std::exclusive_scan(counts.begin(), counts.end(), next.begin(), std::int64_t{0});
    std::vector<T> sorted(rows.size());
    for (std::size_t i = 0; i < to.size(); ++i)
      std::copy_n(rows.data() + i * width, width, sorted.data() + next[to[i]]++ * width);
    return transfer(route(counts), sorted, width);
  }

  /// Every rank's host records, in the order of the ranks.
  template <class Record>
  std::vector<Record> from_all_ranks(const std::vector<Record>& own) {
    Route way = route(std::vector<std::int64_t>(size_, static_cast<std::int64_t>(own.size())));
    for (Route::Leg& leg : way.out) leg.first = 0;
    return transfer(way, own);
  }

 private:
  template <class Record>
  std::vector<Record> transfer(const Route& way, const std::vector<Record>& records, std::size_t width = 1) {
    std::vector<Record> arrivals(way.received() * width);
    agree();
    start(way, records.data(), arrivals.data(), width * sizeof(Record));
    finish();
    return arrivals;
  }

  /// It needs no allocation, since that may be what has failed.
  struct Failure {
    bool exists = false, is_out_of_memory = false;
    char message[4096] = {};
  };
  /// Keeps the exception that is being handled, unless there is an earlier one.
  void keep_exception() noexcept;
  [[noreturn]] void throw_failure_of(int rank, bool have_all_failed);
  void abort() const noexcept;
  void merge(void* value, int bytes, void (*combine)(const void* earlier, void* later));

  MPI_Comm comm_ = MPI_COMM_NULL;
  MPI_Datatype vote_type_ = MPI_DATATYPE_NULL;
  MPI_Op count_votes_ = MPI_OP_NULL;
  int rank_ = 0, size_ = 1;
  std::int64_t longest_message_;
  Failure failure_;
  std::vector<MPI_Request> requests_;
};

/// Whether MPI takes pointers to device memory. POTENTIA_GPU_AWARE_MPI=1 or 0 overrides what the library says.
bool mpi_is_gpu_aware();

}  // namespace potentia::detail::mpi
