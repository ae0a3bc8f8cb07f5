#include <potentia/mpi/communicator.hpp>

#include <Kokkos_Macros.hpp>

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

class BytesType {
 public:
  explicit BytesType(std::size_t bytes) {
    MPI_Type_contiguous(static_cast<int>(bytes), MPI_BYTE, &type_);
    MPI_Type_commit(&type_);
  }
  BytesType(const BytesType&) = delete;
  BytesType& operator=(const BytesType&) = delete;
  ~BytesType() { MPI_Type_free(&type_); }
  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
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
  attempt([&] { requests_.reserve(std::size_t{4} * size_ + 256); });  // so that start() need not allocate
}

Communicator::~Communicator() {
  if (mpi_is_running()) MPI_Comm_free(&comm_);
}

void Communicator::agree() {
  if (has_failed()) finish();  // a transfer that the failure has left open
  int lowest[2] = {has_failed() ? rank_ : size_, has_failed() ? size_ : rank_};  // that failed, and that did not
  MPI_Allreduce(MPI_IN_PLACE, lowest, 2, MPI_INT, MPI_MIN, comm_);
  if (lowest[0] == size_) return;
  Failure failure = std::exchange(failure_, {});
  MPI_Bcast(&failure, sizeof(failure), MPI_BYTE, lowest[0], comm_);
  char place[32] = {};
  if (lowest[1] < size_) std::snprintf(place, sizeof(place), " (on rank %d)", lowest[0]);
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

void Communicator::require_same(const char* function, const char* what, const std::string& description) {
  agree();
  const std::uint64_t hash = std::hash<std::string>()(description);
  std::uint64_t common[2] = {hash, ~hash};
  MPI_Allreduce(MPI_IN_PLACE, common, 2, MPI_UINT64_T, MPI_BAND, comm_);
  if (common[0] != ~common[1]) throw_agreed<Error>("potentia::mpi::", function, ": the ranks differ in ", what);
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

void Communicator::merge(void* value, int bytes, MPI_User_function* combine) {
  MPI_Op operation = MPI_OP_NULL;
  MPI_Op_create(combine, 0, &operation);
  MPI_Allreduce(MPI_IN_PLACE, value, 1, BytesType(bytes), operation, comm_);
  MPI_Op_free(&operation);
}

void Communicator::start(const Route& route, const void* from, void* to, std::size_t element_bytes) {
  const auto width = static_cast<std::int64_t>(element_bytes);
  const auto post = [&](const std::vector<Route::Leg>& legs, auto* buffer, auto function) {
    for (const Route::Leg& leg : legs)
      for (std::int64_t at = leg.first * width, end = at + leg.count * width; at < end; at += longest_message_)
        function(buffer + at, static_cast<int>(std::min(end - at, longest_message_)), MPI_BYTE, leg.rank, 0, comm_,
                 &requests_.emplace_back());
  };
  post(route.in, static_cast<char*>(to), MPI_Irecv);
  post(route.out, static_cast<const char*>(from), MPI_Isend);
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
