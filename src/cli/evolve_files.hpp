// The states that evolve writes: the file of --final, and snapshots. Their calls are collective, and rank 0 writes.
#pragma once

#include <cli/checkpoints.hpp>
#include <cli/evolve_start.hpp>

namespace potentia::cli {

/// The multiples of an interval, as the decimal numbers that a user would type: 3 times 0.1 is 0.3.
class Multiples {
 public:
  /// It starts at the first that is not before `from`. Without an interval there are none. `option` is for a message.
  Multiples(std::optional<double> interval, double from, double until, const char* option);

  std::int64_t number() const { return number_; }
  /// Infinite if there are none.
  double time() const;
  void next() { ++number_; }

 private:
  std::optional<double> interval_;
  double until_;
  std::int64_t number_ = 0;
};

class EvolveFiles : public Checkpoints {
 public:
  /// Refuses files that cannot be written, and changes none.
  EvolveFiles(const EvolveArguments& arguments, const EvolveStart& start);

  /// From here on it counts the time to a checkpoint.
  void begin();
  void write_final(setup::NBodySystem& system);

  double next_snapshot() const { return snapshots_.time(); }
  void write_snapshot(const setup::NBodySystem& system);

  /// For a run without --final that cannot go on. Returns the file's name.
  std::string write_rescue(const setup::NBodySystem& system);

 private:
  std::string snapshot_path() const;
  bool is_own_snapshot(const std::string& path, const setup::NBodySystem& system) const;
  void write_beside_older(const std::string& path, const setup::NBodySystem& system);

  const EvolveArguments& arguments_;
  const EvolveStart& start_;
  double first_time_;
  Multiples snapshots_;
  bool has_moved_a_file_ = false;
};

}  // namespace potentia::cli
