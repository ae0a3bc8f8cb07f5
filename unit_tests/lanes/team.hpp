// A GPU's team on one host thread. Each lane of each of its threads is a fiber, which runs until it must meet others.
// So barriers, votes and shuffles mean what they mean on a GPU, and a missing barrier gives a wrong result.
#pragma once

#include <cstddef>
#include <functional>

namespace potentia::test::lanes {

struct TeamShape {
  int threads, lanes, warp;
  std::size_t scratch;
};

/// Who takes part in a meeting: the vector lanes of the caller's thread, its warp, or the whole team.
enum class Party { thread, warp, team };

/// What a kernel gets in place of Kokkos's team member. Each fiber has its own.
class Member {
 public:
  Member(int league_rank, int fiber, const TeamShape& shape)
      : league_rank_(league_rank), fiber_(fiber), shape_(shape) {}

  int league_rank() const { return league_rank_; }
  int team_rank() const { return fiber_ / shape_.lanes; }
  int team_size() const { return shape_.threads; }
  int lane() const { return fiber_ % shape_.lanes; }
  int lanes() const { return shape_.lanes; }
  void team_barrier() const;

  const Member& team_shmem() const { return *this; }
  /// The next part of the team's scratch, which starts out as NaNs. Aborts if the launch asked for too little.
  void* get_shmem(std::size_t bytes) const;

 private:
  int league_rank_, fiber_;
  const TeamShape& shape_;
  mutable std::size_t scratch_taken_ = 0;
};

/// Runs one team to its end. Aborts if a fiber waits for one that has ended, or that waits for another party.
void run_team(int league_rank, const TeamShape& shape, const std::function<void(const Member&)>& kernel);

/// Waits for the rest of the party. Before any of them goes on, act(offers, count, context) runs once, on what each of
/// them has offered, in their order.
using Act = void (*)(void* const* offers, int count, const void* context);
void meet(Party party, void* offer = nullptr, Act act = nullptr, const void* context = nullptr);

/// Gives the whole party the join(into, from) of its values, in their order.
template <class T, class Join>
T joined(Party party, T value, const Join& join) {
  const Act fold = [](void* const* offers, int count, const void* context) {
    T& total = *static_cast<T*>(offers[0]);
    for (int i = 1; i < count; ++i) (*static_cast<const Join*>(context))(total, *static_cast<T*>(offers[i]));
    for (int i = 1; i < count; ++i) *static_cast<T*>(offers[i]) = total;
  };
  meet(party, &value, fold, &join);
  return value;
}

}  // namespace potentia::test::lanes
