// A pair style that stands in for one of LAMMPS's, and hands the work back to that original whenever it cannot do it.
#pragma once

#include <lammps/input_needs.hpp>
#include <lammps/original.hpp>

#include <optional>

namespace potentia::lammps {

/// Why the original has to do the work.
struct Obstacle {
  std::string cause;
  bool suits_kokkos = false;  ///< Whether the KOKKOS package's form of the original can do it too.
};

class StandIn : public LAMMPS_NS::Pair {
 public:
  StandIn(LAMMPS* lammps, const std::string& original_name);
  ~StandIn() override;

  void add_tally_callback(LAMMPS_NS::Compute* compute) override;
  void del_tally_callback(LAMMPS_NS::Compute* compute) override;

  /// What keeps Potentia from doing the coming run.
  virtual std::optional<Obstacle> obstacle() const;
  bool hands_over_run() const { return hands_over_run_; }

 protected:
  /// For the first pair_coeff line.
  virtual void allocate();
  /// Lets the original take a pair_coeff line now.
  void hand_over_line(CoeffLine line);

  /// These two are for init_style() and init_one(). begin_run() returns whether Potentia does the run.
  bool begin_run();
  double init_original_pair(int i, int j);
  /// For a run in which single steps may have to be handed over.
  void request_spare_lists();
  /// For init_one(), if they turn out to be of no use.
  void withdraw_spare_lists();
  bool has_spare_lists() const { return !spare_requests_.empty(); }
  /// One of the spare lists, or of those that LAMMPS builds at every reneighbouring. Pair::list may be any of them.
  LAMMPS_NS::NeighList* lammps_list(bool spare = false, int number = 0) const;

  /// One step of the original, with its results taken for this style's.
  void hand_over_step(int eflag, int vflag);
  void log_hand_over(const std::string& cause);
  /// Writes a line about how the style runs, unless it is the same as the last.
  void log_status(const std::string& status);

  /// These two raise a LAMMPS error: for a cause that all ranks have found, and for one that only this rank may know.
  [[noreturn]] void stop_all(const std::string& cause) const;
  [[noreturn]] void stop_one(const std::string& cause) const;
  void warn(const std::string& message) const;

  /// A list that the original asks for: its ID in init_list(), and its flags in add_request().
  struct OriginalList {
    int id, flags;
  };

  Original original_;
  std::vector<OriginalList> original_lists_{{0, 0}};

 private:
  std::string title_, logged_status_;
  Words scale_variables_;  // of pair_style hybrid/scaled
  std::vector<LAMMPS_NS::NeighRequest*> spare_requests_;
  int hybrids_own_virial_flag_ = 0;
  bool hands_over_run_ = false;
};

}  // namespace potentia::lammps
