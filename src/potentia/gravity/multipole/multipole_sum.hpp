// The traversal whose time grows as N: a fast multipole method that measures its own error.
#pragma once

#include <potentia/gravity.hpp>
#include <potentia/gravity/multipole/audit.hpp>
#include <potentia/gravity/multipole/tuning.hpp>

namespace potentia::detail::gravity {

template <class Exec>
class MultipoleSum {
 public:
  explicit MultipoleSum(const GravityOptions& options) : options_(options) {}

  /// Whether it is likely to beat the direct sum. The tree of sources that serve many calls counts as free.
  bool pays(Index sources, Index targets, bool many_calls) const;

  /// Fills the outputs, unless it cannot reach the tolerance. `with_energy` makes pair_sum() available. Waits.
  bool field(const Exec& exec, const Request& request, bool with_energy);
  /// field() in two steps, for a process that holds a part of the particles. Those must be the request's targets.
  bool sum_with(const Exec& exec, Peers<Exec>& peers, const Request& request, bool with_force, bool with_energy);
  void deliver(const Exec& exec, const Output& out) const;
  /// What each node of the tree cost in sum_with(), in pairs.
  Span<const float> work() const { return *work_; }
  const Tree<Exec>& tree() const { return sources_.tree(); }

  /// The sum of m_i m_j / s over all pairs of sources, in scaled units. Waits.
  double pair_sum(const Exec& exec) const;
  /// Those that the last call left out, each counted once from each end that is a target. Waits.
  Index coincident_ends(const Exec& exec) const;
  Index coincident_pairs(const Exec& exec) const { return coincident_ends(exec) / (with_energy_ ? 2 : 1); }

 private:
  Tuning<Exec> tuning() const { return {options_.tolerance}; }
  const Tree<Exec>& targets() const { return kind_ == TargetKind::all ? sources_.tree() : target_tree_; }
  bool sum(const Exec& exec, const Request& request);
  void prepare(const Exec& exec, const Request& request, int axes);
  void guess_strengths(const Exec& exec);
  template <class Mode>
  bool sum_in_passes(const Exec& exec, const Request& request);
  template <class Kernel>
  MeasuredErrors audit(const Exec& exec, const FinishedSum& finished, Kernel kernel, int pass);
  template <class Kernel>
  void descend(const Exec& exec, Kernel kernel, int pass);
  /// Takes the nodes from `first` to `end` in one launch or, if progress is wanted, in parts of under a second.
  template <class Kernel, class Done>
  void launch_in_parts(const char* label, const Exec& exec, Kernel kernel, Index first, Index end,
                       const Done& after_part) const;
  /// `done` is the share of the pass. Waits, if progress is wanted.
  void report(const Exec& exec, int pass, double done) const;

  const GravityOptions& options_;
  Stamp built_for_;
  Peers<Exec>* peers_ = nullptr;
  TargetKind kind_ = TargetKind::all;
  bool with_force_ = false, with_energy_ = false;
  Forest<Exec> sources_;
  Tree<Exec> target_tree_;
  Audit<Exec> audit_;
  Buffer<Exec, Strength> strengths_{"potentia::gravity::strengths"};
  Buffer<Exec, int> lists_{"potentia::gravity::near_lists"};
  Buffer<Exec, double> locals_{"potentia::gravity::local_series"};
  Buffer<Exec, FieldSum> sums_{"potentia::gravity::sums"};
  Buffer<Exec, float> work_{"potentia::gravity::work"};
  Buffer<Exec, std::uint64_t> coincident_{"potentia::gravity::coincident"};
};

}  // namespace potentia::detail::gravity
