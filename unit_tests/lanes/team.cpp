#include "team.hpp"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <algorithm>
#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace potentia::test::lanes {
namespace {

namespace context = boost::context;

[[noreturn]] void stop(const char* cause) {
  std::fprintf(stderr, "This kernel would fail on a GPU: %s\n", cause);
  std::abort();
}

/// Hands a fiber a stack that outlives it.
struct LentStack {
  context::stack_context stack;
  context::stack_context allocate() const { return stack; }
  void deallocate(context::stack_context& /*stack*/) const {}
};

struct Fiber {
  context::fiber self;  // empty while it runs, and after its end
  bool waits = false;
};

/// The team that this host thread is running.
struct RunningTeam {
  TeamShape shape{};
  std::vector<Fiber> fibers;
  std::vector<context::stack_context> stacks;  // only the pages in use take memory, and they stay until the end
  std::vector<void*> offers;                   // by fiber
  std::vector<int> arrivals;                   // by party and its first fiber
  std::vector<unsigned char> scratch;
  int current = 0, unfinished = 0;
  context::fiber caller;             // of run_team()
  context::fiber* paused = nullptr;  // where the fiber that has just handed over is to be kept

  /// The fibers take turns in their order. Each hands over straight to the next, since switches are most of the time.
  context::fiber take_next() {
    if (unfinished == 0) return std::move(caller);
    const int all = static_cast<int>(fibers.size());
    for (int tried = 0; tried < all; ++tried) {
      if (++current == all) current = 0;
      if (fibers[current].self && !fibers[current].waits) return std::move(fibers[current].self);
    }
    stop("some lanes wait at a barrier, vote or shuffle that the others do not reach");
  }

  /// Returns when it is this fiber's turn again.
  void pause(context::fiber& place) {
    paused = &place;
    keep(take_next().resume());
  }
  void keep(context::fiber&& last) {
    if (last) *paused = std::move(last);
  }

  LentStack stack_for(std::size_t fiber) {
    while (stacks.size() <= fiber) stacks.push_back(context::protected_fixedsize_stack(1 << 20).allocate());
    // Stacks that start at the same place in a page would fight for the same cache sets.
    context::stack_context staggered = stacks[fiber];
    staggered.sp = static_cast<char*>(staggered.sp) - fiber % 32 * 1280;
    staggered.size -= fiber % 32 * 1280;
    return {staggered};
  }
};
thread_local RunningTeam running;

}  // namespace

void Member::team_barrier() const { meet(Party::team); }

void* Member::get_shmem(std::size_t bytes) const {
  const std::size_t begin = (scratch_taken_ + 7) / 8 * 8;
  scratch_taken_ = begin + bytes;
  if (scratch_taken_ > shape_.scratch) stop("it takes more scratch than its launch asked for");
  return running.scratch.data() + begin;
}

void meet(Party party, void* offer, Act act, const void* context) {
  RunningTeam& team = running;
  const int all = static_cast<int>(team.fibers.size()), own = team.current;
  const int count = party == Party::thread ? team.shape.lanes : party == Party::warp ? team.shape.warp : all;
  const int first = own / count * count;
  team.offers[own] = offer;
  int& arrivals = team.arrivals[static_cast<int>(party) * all + first];
  if (++arrivals == count) {
    arrivals = 0;
    if (act != nullptr) act(&team.offers[first], count, context);
    for (int fiber = first; fiber < first + count; ++fiber) team.fibers[fiber].waits = false;
    return;
  }
  Fiber& fiber = team.fibers[own];
  fiber.waits = true;
  team.pause(fiber.self);
}

void run_team(int league_rank, const TeamShape& shape, const std::function<void(const Member&)>& kernel) {
  RunningTeam& team = running;
  const int all = shape.threads * shape.lanes;
  if (all > 1024 || shape.scratch > 48 << 10) stop("a team has at most 1024 lanes and 48 KB of scratch");
  team.shape = shape;
  team.fibers.resize(all);
  team.offers.resize(all);
  team.arrivals.assign(std::size_t{3} * all, 0);
  team.scratch.assign(shape.scratch, 0xff);
  team.unfinished = all;
  team.current = -1;

  int exceptions = 0;
  for (int i = 0; i < all; ++i)
    team.fibers[i].self = context::fiber(std::allocator_arg, team.stack_for(i), [&, i](context::fiber&& last) {
      team.keep(std::move(last));
      kernel(Member(league_rank, i, shape));
      --team.unfinished;
      exceptions |= std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);  // each fiber has flags of its own
      return team.take_next();
    });
  if (all > 0) team.pause(team.caller);
  if (exceptions != 0) std::feraiseexcept(exceptions);
}

}  // namespace potentia::test::lanes
