// What evolve prints: the run's options and units, and a row of totals now and then. Only rank 0's counts.
#pragma once

#include <cli/evolve_start.hpp>
#include <cli/output.hpp>

#include <nlohmann/json.hpp>

namespace potentia::cli {

struct EvolveRow {
  double time, kinetic, potential, external;
  Vec3 momentum, angular_momentum;
  std::int64_t blocks, particle_steps;

  double energy() const { return kinetic + potential + external; }
};

class EvolveReport {
 public:
  EvolveReport(const EvolveArguments& arguments, const EvolveStart& start, bool json);

  void print_head() const;
  /// The energy's error is relative to the system's first energy. Collective.
  void add(const EvolveRow& row);
  bool has_row_at(double time) const { return last_time_ == time; }

  void note_close_pair(std::int64_t particle, std::int64_t neighbor, double distance);
  /// `error` is empty if the run has come to its end.
  void print_summary(double time, std::int64_t particle_steps, double seconds, const std::string& error) const;

 private:
  const setup::NBodySystem& system_;
  std::size_t particles_;
  bool json_, may_resume_, is_resumed_;
  double first_time_;
  std::optional<double> last_time_;
  Json rows_ = Json::array(), close_pair_;
};

}  // namespace potentia::cli
