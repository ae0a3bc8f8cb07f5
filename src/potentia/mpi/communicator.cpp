#include <potentia/mpi/communicator.hpp>

#include <Kokkos_Macros.hpp>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <utility>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace potentia::detail::mpi {
namespace {

template <class Kind>
struct AgreedError : Kind, Agreed {
  using Kind::Kind;
};

constexpr int nobody = INT_MAX;

/// What a rank gives to an agreement. It has one size in all operations, so a rank that has failed can meet any of
/// them.
struct Vote {
  int first_failed, first_sound;  // or nobody
  char value[248];
};

/// How the values of the current operation combine. Ranks may be in different operations only if one has failed.
thread_local void (*combine_values)(const void* earlier, void* later) = nullptr;

void count_votes(void* earlier, void* later, int* /*count*/, MPI_Datatype* /*type*/) {
  const Vote& first = *static_cast<const Vote*>(earlier);
  Vote& both = *static_cast<Vote*>(later);
  both.first_failed = std::min(first.first_failed, both.first_failed);
  both.first_sound = std::min(first.first_sound, both.first_sound);
  if (both.first_failed == nobody && combine_values != nullptr) combine_values(first.value, both.value);
}

MPI_Datatype type_of_bytes(int bytes) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(bytes, MPI_BYTE, &type);
  MPI_Type_commit(&type);
  return type;
}

void merge_large(void* value, int bytes, MPI_Comm comm) {
  MPI_Datatype type = type_of_bytes(bytes);
  MPI_Op operation = MPI_OP_NULL;
  MPI_Op_create([](void* earlier, void* later, int*, MPI_Datatype*) { combine_values(earlier, later); }, 0, &operation);
  MPI_Allreduce(MPI_IN_PLACE, value, 1, type, operation, comm);
  MPI_Op_free(&operation);
  MPI_Type_free(&type);
}

struct CommonBits {
  std::uint64_t ones, zeros;
  void merge(const CommonBits& other) { ones &= other.ones, zeros &= other.zeros; }
};

/// Even if there is no memory for the message, what it throws is marked as agreed.
template <class Kind, class... Parts>
[[noreturn]] void throw_agreed(const Parts&... parts) {
  try {
    throw AgreedError<Kind>(concatenate(parts...));
  } catch (const std::bad_alloc&) {
    throw AgreedError<std::bad_alloc>();
  }
}

bool mpi_is_running() {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

}  // namespace

Communicator::Communicator(MPI_Comm comm, std::int64_t longest_message) : longest_message_(longest_message) {
  if (!mpi_is_running()) fail("potentia::mpi: MPI is not initialised");
  if (comm == MPI_COMM_NULL) fail("potentia::mpi: the communicator is MPI_COMM_NULL");
  MPI_Comm_dup(comm, &comm_);
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
  vote_type_ = type_of_bytes(sizeof(Vote));
  MPI_Op_create(count_votes, 0, &count_votes_);
  attempt([&] { requests_.reserve(std::size_t{4} * size_ + 256); });  // so that start() need not allocate
}

Communicator::~Communicator() {
  if (!mpi_is_running()) return;
  MPI_Op_free(&count_votes_);
  MPI_Type_free(&vote_type_);
  MPI_Comm_free(&comm_);
}

void Communicator::agree() { merge(nullptr, 0, nullptr); }

void Communicator::merge(void* value, int bytes, void (*combine)(const void*, void*)) {
  if (has_failed()) finish();  // a transfer that the failure has left open
  Vote vote{has_failed() ? rank_ : nobody, has_failed() ? nobody : rank_, {}};
  const int carried = bytes <= static_cast<int>(sizeof(vote.value)) ? bytes : 0;
  std::copy_n(static_cast<const char*>(value), carried, vote.value);
  combine_values = carried > 0 ? combine : nullptr;
  MPI_Allreduce(MPI_IN_PLACE, &vote, 1, vote_type_, count_votes_, comm_);
  if (vote.first_failed != nobody) throw_failure_of(vote.first_failed, vote.first_sound == nobody);
  std::copy_n(vote.value, carried, static_cast<char*>(value));
  combine_values = combine;
  if (carried < bytes) merge_large(value, bytes, comm_);
}

void Communicator::throw_failure_of(int rank, bool have_all_failed) {
  Failure failure = std::exchange(failure_, {});
  MPI_Bcast(&failure, sizeof(failure), MPI_BYTE, rank, comm_);
  char place[32] = {};
  if (!have_all_failed) std::snprintf(place, sizeof(place), " (on rank %d)", rank);
  if (failure.is_out_of_memory) throw_agreed<OutOfMemory>(failure.message, place);
  throw_agreed<Error>(failure.message, place);
}

void Communicator::keep_exception() noexcept {
  if (has_failed()) return;
  const auto keep = [&](const char* message, bool is_out_of_memory) {
    failure_.exists = true, failure_.is_out_of_memory = is_out_of_memory;
    std::snprintf(failure_.message, sizeof(failure_.message), "%s", message);
  };
  try {
    throw;
  } catch (const std::bad_alloc&) {
    keep("out of host memory", true);
  } catch (const OutOfMemory& error) {
    keep(error.what(), true);
  } catch (const std::exception& error) {
    keep(error.what(), false);
  } catch (...) {
    keep("an exception that is not a std::exception", false);
  }
}

void Communicator::abort() const noexcept {
  std::fprintf(stderr, "%s (on rank %d)\n", failure_.message, rank_);
  MPI_Abort(comm_, 1);
}

void Communicator::require_same(const char* function, const char* what, const std::string& description) {
  const std::uint64_t hash = std::hash<std::string>()(description);
  const CommonBits common = merged(CommonBits{hash, ~hash});
  if (common.ones != ~common.zeros) throw_agreed<Error>("potentia::mpi::", function, ": the ranks differ in ", what);
}

std::vector<std::int64_t> Communicator::from_each_rank(std::int64_t value) {
  std::vector<std::int64_t> values(size_);
  agree();
  MPI_Allgather(&value, 1, MPI_INT64_T, values.data(), 1, MPI_INT64_T, comm_);
  return values;
}

Route Communicator::route(const std::vector<std::int64_t>& counts) {
  std::vector<std::int64_t> incoming(size_);
  agree();
  MPI_Alltoall(counts.data(), 1, MPI_INT64_T, incoming.data(), 1, MPI_INT64_T, comm_);
  Route way;
  for (int other = 0; other < size_; ++other) {
    if (counts[other] > 0) way.out.push_back({other, way.sent(), counts[other]});
    if (incoming[other] > 0) way.in.push_back({other, way.received(), incoming[other]});
  }
  return way;
}

std::uint64_t Communicator::in_turn(std::uint64_t value, const std::function<std::uint64_t(std::uint64_t)>& change) {
  agree();
  if (rank_ > 0) MPI_Recv(&value, 1, MPI_UINT64_T, rank_ - 1, 0, comm_, MPI_STATUS_IGNORE);
  attempt([&] { value = change(value); });
  if (rank_ + 1 < size_) MPI_Send(&value, 1, MPI_UINT64_T, rank_ + 1, 0, comm_);
  agree();
  MPI_Bcast(&value, 1, MPI_UINT64_T, size_ - 1, comm_);
  return value;
}

template <class T>
void Communicator::sum(T* values, std::int64_t count) {
  agree();
  const std::int64_t most = longest_message_ / static_cast<std::int64_t>(sizeof(T));
  for (std::int64_t done = 0; done < count; done += most)
    MPI_Allreduce(MPI_IN_PLACE, values + done, static_cast<int>(std::min(count - done, most)),
                  std::is_same_v<T, float> ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, comm_);
}
template void Communicator::sum(float*, std::int64_t);
template void Communicator::sum(double*, std::int64_t);

void Communicator::start(const Route& route, const void* from, void* to, std::size_t element_bytes) {
  const auto width = static_cast<std::int64_t>(element_bytes);
  const auto post = [&](const std::vector<Route::Leg>& legs, auto* buffer, auto function) {
    for (const Route::Leg& leg : legs)
      for (std::int64_t at = leg.first * width, end = at + leg.count * width; at < end; at += longest_message_)
        function(buffer + at, static_cast<int>(std::min(end - at, longest_message_)), MPI_BYTE, leg.rank, 0, comm_,
                 &requests_.emplace_back());
  };
  do_or_abort([&] {
    post(route.in, static_cast<char*>(to), MPI_Irecv);
    post(route.out, static_cast<const char*>(from), MPI_Isend);
  });
}

void Communicator::finish() {
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
}

bool mpi_is_gpu_aware() {
  for (const char* name : {"POTENTIA_GPU_AWARE_MPI", "MPICH_GPU_SUPPORT_ENABLED"})
    if (const char* value = std::getenv(name)) return std::strcmp(value, "1") == 0;
#if defined(KOKKOS_ENABLE_CUDA) && defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() == 1;
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_ROCM_AWARE_SUPPORT) && MPIX_ROCM_AWARE_SUPPORT
  return MPIX_Query_rocm_support() == 1;
#else
  return false;
#endif
}

}  // namespace potentia::detail::mpi
