#include <cli/ranks.hpp>

#include <cli/cgroup.hpp>
#include <cli/launcher.hpp>
#include <cli/output.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#ifdef POTENTIA_HAS_MPI
#include <mpi.h>
#endif
#ifdef __linux__
#include <sched.h>
#endif

namespace potentia::cli::ranks {
namespace {

int own_rank = 0, all_ranks = 1;
std::vector<std::string> groups_on_node;

}  // namespace

int rank() { return own_rank; }
int count() { return all_ranks; }

const std::vector<std::string>& memory_groups_on_this_node() {
  if (groups_on_node.empty()) groups_on_node = {own_memory_group()};
  return groups_on_node;
}

Block block_of(std::int64_t n, int of_rank) { return detail::io::Shares{of_rank, count()}.block_of(n); }

#ifdef POTENTIA_HAS_MPI
namespace {

MPI_Comm endings = MPI_COMM_NULL;  // apart, since a rank that fails leaves other operations open
constexpr std::size_t longest_message = 1 << 30;

/// A core that several of the node's ranks may use counts for each by its share.
void share_cores([[maybe_unused]] MPI_Comm node, int ranks_on_node) {
  double cores = 1.0 * std::thread::hardware_concurrency() / ranks_on_node;
#ifdef __linux__
  cpu_set_t own;
  const bool is_known = sched_getaffinity(0, sizeof(own), &own) == 0;
  std::vector<int> users(CPU_SETSIZE);
  for (int core = 0; is_known && core < CPU_SETSIZE; ++core) users[core] = CPU_ISSET(core, &own) ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node);
  if (is_known) cores = 0;
  for (int core = 0; is_known && core < CPU_SETSIZE; ++core) cores += CPU_ISSET(core, &own) ? 1.0 / users[core] : 0;
#endif
  if (std::getenv("OMP_NUM_THREADS") == nullptr)
    setenv("KOKKOS_NUM_THREADS", std::to_string(std::max(static_cast<int>(cores + 1e-6), 1)).c_str(), 0);
}

void learn_memory_groups(MPI_Comm node, int ranks_on_node) {
  constexpr std::size_t room = 1024;
  std::string own = own_memory_group(), all(room * ranks_on_node, '\0');
  own.resize(room - 1);
  MPI_Allgather(own.c_str(), room, MPI_CHAR, all.data(), room, MPI_CHAR, node);
  for (int other = 0; other < ranks_on_node; ++other) groups_on_node.emplace_back(&all[room * other]);
}

void send(const char* bytes, std::size_t size, int to) {
  for (std::size_t done = 0; done < size; done += longest_message)
    MPI_Ssend(bytes + done, static_cast<int>(std::min(size - done, longest_message)), MPI_BYTE, to, 0, MPI_COMM_WORLD);
}

void receive(char* bytes, std::size_t size, int from) {
  for (std::size_t done = 0; done < size; done += longest_message)
    MPI_Recv(bytes + done, static_cast<int>(std::min(size - done, longest_message)), MPI_BYTE, from, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
}

void send_text(std::string_view text, int to) {
  const std::uint64_t size = text.size();
  MPI_Send(&size, 1, MPI_UINT64_T, to, 0, MPI_COMM_WORLD);
  send(text.data(), size, to);
}

void receive_text(std::string& text, int from) {
  std::uint64_t size = 0;
  MPI_Recv(&size, 1, MPI_UINT64_T, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  text.resize(size);
  receive(text.data(), size, from);
}

}  // namespace

void start(const std::vector<std::string>& arguments) {
  if (!launcher_offers_mpi()) return require_one_job(1, "it offers them no MPI (with srun, try --mpi=pmix)");
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &all_ranks);
  MPI_Comm_dup(MPI_COMM_WORLD, &endings);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int ranks_on_node = 1;
  MPI_Comm_size(node, &ranks_on_node);
  share_cores(node, ranks_on_node);
  learn_memory_groups(node, ranks_on_node);
  MPI_Comm_free(&node);
  if (own_rank > 0 && std::freopen("/dev/null", "w", stdout) == nullptr) detail::fail("cannot open /dev/null");
  require_one_job(all_ranks, "it belongs to another MPI than the one that this program was built with");
  std::string line;
  for (const std::string& argument : arguments) line += argument + '\0';
  if (any(line != from_first(line))) detail::fail("the ranks were given different arguments", task_farm_advice);
}

int finish(int status, const std::string& message) {
  if (endings == MPI_COMM_NULL) {
    if (status != 0) report(message);
    return status;
  }
  int lowest[2] = {status != 0 ? own_rank : all_ranks, -status};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, lowest, 2, MPI_INT, MPI_MIN, endings, &request);
  // Lower ranks give up sooner, so that of several with an error of their own only one speaks.
  const double patience = own_rank == 0 ? 1 : 1.5 + 0.5 * std::min(own_rank, 8);
  const Stopwatch clock;
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    if (status != 0 && clock.seconds() > patience) {
      report(own_rank == 0 ? message : detail::concatenate(message, " (on rank ", own_rank, ")"));
      MPI_Abort(MPI_COMM_WORLD, status);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (lowest[0] == own_rank) report(message);
  MPI_Comm_free(&endings);
  MPI_Finalize();
  return -lowest[1];
}

bool any(bool holds) {
  if (all_ranks > 1) MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_C_BOOL, MPI_LOR, MPI_COMM_WORLD);
  return holds;
}

double largest(double own) {
  if (all_ranks > 1) MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return own;
}

void broadcast(void* bytes, std::size_t size, int from) {
  for (std::size_t done = 0; all_ranks > 1 && done < size; done += longest_message)
    MPI_Bcast(static_cast<char*>(bytes) + done, static_cast<int>(std::min(size - done, longest_message)), MPI_BYTE,
              from, MPI_COMM_WORLD);
}

void stream(const std::function<std::string_view()>& next, const std::function<void(std::string_view)>& take) {
  for (std::string_view own; !(own = next()).empty();) own_rank == 0 ? take(own) : send_text(own, 0);
  if (own_rank > 0) return send_text({}, 0);
  std::string part;
  for (int other = 1; other < all_ranks; ++other)
    for (receive_text(part, other); !part.empty(); receive_text(part, other)) take(part);
}

std::string handed_out(const std::function<std::string(int)>& make) {
  std::string own;
  if (own_rank > 0)
    receive_text(own, 0);
  else
    own = make(0);
  for (int other = 1; own_rank == 0 && other < all_ranks; ++other) send_text(make(other), other);
  return own;
}

#else

void start(const std::vector<std::string>& /*arguments*/) { require_one_job(1, "this program was built without MPI"); }
int finish(int status, const std::string& message) {
  if (status != 0) report(message);
  return status;
}
bool any(bool holds) { return holds; }
double largest(double own) { return own; }
void broadcast(void* /*bytes*/, std::size_t /*size*/, int /*from*/) {}
void stream(const std::function<std::string_view()>& next, const std::function<void(std::string_view)>& take) {
  detail::io::Shares().stream(next, take);
}
std::string handed_out(const std::function<std::string(int)>& make) { return make(0); }

#endif

}  // namespace potentia::cli::ranks
