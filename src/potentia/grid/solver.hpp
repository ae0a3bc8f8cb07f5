// Conjugate gradients for the complex symmetric system (S + i t H) x = b, a block of bands at a time.
//
// A cycle takes the true residual in double, and iterates on a correction. The lane form iterates in double, and seldom
// needs a second cycle. The vector form iterates in float, which halves a core's loads, and starts a new cycle before
// rounding could show.
//
// The method needs A^T = A, and r^T r must not vanish. Where either fails, as at most k-points, or after a stall, a
// cycle is two-sided: the same recurrence also runs with A^T, which makes it the biconjugate gradient method at twice
// the cost.
#pragma once

#include <potentia/grid/solver_kernels.hpp>

namespace potentia::detail::grid {

template <class Exec>
class Solver {
  using Real = std::conditional_t<vector_form<Exec>, float, double>;
  static constexpr bool is_mixed = std::is_same_v<Real, float>;

 public:
  explicit Solver(Operator<Exec>& a) : a_(a) {}

  int solve(const Exec& exec, const Combination& combination, const Bands<double>& x, const Bands<const double>& b,
            Index bands, const SolverOptions& options) {
    // The iterations that halve a residual grow as the root of the operator's norm.
    const double norm = 1 + Kokkos::abs(combination.c) * std::abs(a_.kinetic) * a_.laplacian.bound();
    rule_ = {options, is_mixed ? 1e-5 : 0, is_mixed ? 1e-6 : 0, norm,
             static_cast<int>(lesser(8 + 4 * std::sqrt(norm), 1e6))};
    combination_ = combination;
    size_ = a_.block_size(exec, bands, a_.is_symmetric() ? 64 : 112);
    int iterations = 0;
    for (Index first = 0; first < bands; first += size_) {
      bands_.assign(lesser<Index>(size_, bands - first), BandState());
      while (has(Progress::needs_residual)) {
        run_cycle(exec, x.from(first), b.from(first));
        throw_if_failed(exec, first);
      }
      for (const BandState& band : bands_) iterations = greater(iterations, band.iterations);
    }
    wait_for(exec);
    return iterations;
  }

 private:
  int count() const { return static_cast<int>(bands_.size()); }
  bool has(Progress progress) const {
    return std::any_of(bands_.begin(), bands_.end(), [&](const BandState& band) { return band.progress == progress; });
  }

  /// Sends the bands' states to Exec's memory, and returns the block of those with that progress.
  Block select(const Exec& exec, Progress progress, bool is_two_sided) {
    std::vector<int> flags(count());
    for (int i = 0; i < count(); ++i) flags[i] = bands_[i].progress == progress ? 1 : 0;
    states_.assign(exec, bands_);
    return {count(), is_two_sided, is_running_.assign(exec, flags).data()};
  }

  /// Each band's sums over all domains, in Exec's memory.
  double* add_up(const Exec& exec, const Block& block, int values, const Partials& first, const Partials& second = {}) {
    double* const totals = totals_.resize(exec, 6 * Index{size_}).data();
    const Index items = Index{block.bands} * values;
    for_each_by_warp("potentia::grid::add_up", exec, items, AddUp<Exec>{block, {first, second}, values, totals});
    a_.domain.sum(exec, totals, items);
    return totals;
  }

  template <int Resident = 4, class Kernel>
  double* sweep_and_add_up(const char* label, const Exec& exec, const Block& block, const Kernel& kernel) {
    double* const partials = partials_.resize(exec, 6 * Index{size_} * a_.layout.pieces).data();
    sweep<Resident>(label, exec, a_.layout, block.one_sided(), kernel, partials);
    return add_up(exec, block, Kernel::sums, {partials, a_.layout.pieces});
  }

  void run_cycle(const Exec& exec, const Bands<double>& x, const Bands<const double>& b) {
    const Cycle<Real> cycle = start_cycle(exec, x, b);
    {
      const ProfilingRegion region("potentia::grid::iterate");
      while (has(Progress::running)) {
        // A device decides for itself which bands go on, so the host need not look after every iteration.
        const int blind = vector_form<Exec> || a_.domain.is_divided() ? 1 : 4;
        for (int i = 0; i < blind; ++i) iterate(exec, cycle);
        bands_ = states_.to_host(exec);
      }
    }
    sweep("potentia::grid::finish_cycle", exec, a_.layout, {count()}, FinishCycle<Exec, Real>{cycle, x});
  }

  Cycle<Real> start_cycle(const Exec& exec, const Bands<double>& x, const Bands<const double>& b) {
    const ProfilingRegion region("potentia::grid::residual");
    const Block open = select(exec, Progress::needs_residual, false);
    Bands<double> residual;
    if constexpr (is_mixed)
      residual = residual_.get(exec, a_.layout, size_);
    else
      residual = d_.get(exec, a_.layout, size_);  // it is free until the first iteration
    a_.apply_to_block(exec, combination_, x.as_const(), residual, open);
    const double* totals =
        sweep_and_add_up("potentia::grid::true_residual", exec, open, TrueResidual<Exec>{b, residual});
    const std::vector<Squares> squares =
        copy_to_host(exec, reinterpret_cast<const Squares*>(totals), 2 * Index{count()});

    const auto has_stalled = [](const BandState& s) { return s.progress == Progress::needs_residual && s.stalls > 0; };
    const bool is_two_sided =
        std::any_of(bands_.begin(), bands_.end(), has_stalled) || !a_.is_symmetric() ||
        std::any_of(squares.begin(), squares.end(), [](const Squares& s) { return s.is_isotropic(); });
    for (std::size_t i = 0; i < bands_.size(); ++i) {
      bands_[i].has_step = false;
      if (bands_[i].progress == Progress::needs_residual)
        bands_[i].start_cycle(squares[2 * i], squares[2 * i + 1], is_two_sided, rule_.options);
    }

    const Block block = select(exec, Progress::running, is_two_sided);
    const auto room = [&](Workspace<Exec, Real>& in) {
      return in.get(exec, a_.layout, (is_two_sided ? 2 : 1) * size_);
    };
    const Cycle<Real> cycle{room(r_), room(p_), room(q_), d_.get(exec, a_.layout, size_), block, states_.data()};
    sweep("potentia::grid::start_cycle", exec, a_.layout, block, StartCycle<Exec, Real>{cycle, residual.as_const()});
    return cycle;
  }

  void iterate(const Exec& exec, const Cycle<Real>& cycle) {
    const Block& block = cycle.block;
    const auto decide = [&](const double* totals, bool is_end) {
      for_each("potentia::grid::decide", exec, block.bands,
               Decide{cycle.states, is_running_.data(), totals, is_end, rule_});
    };
    sweep("potentia::grid::next_direction", exec, a_.layout, block, NextDirection<Exec, Real>{cycle});
    const ProductSums sums = a_.apply_and_sum(exec, combination_, cycle.p, cycle.q, block);
    if (block.is_two_sided)
      decide(sweep_and_add_up("potentia::grid::curvature", exec, block, TwoSidedCurvature<Exec, Real>{cycle}), false);
    else
      decide(add_up(exec, block, 2, sums.local, sums.spheres), false);
    decide(sweep_and_add_up<6>("potentia::grid::next_residual", exec, block, NextResidual<Exec, Real>{cycle}), true);
  }

  void throw_if_failed(const Exec& exec, Index first) {
    const auto failed = std::find_if(bands_.begin(), bands_.end(), [](const BandState& b) { return b.has_failed(); });
    if (failed == bands_.end()) return;
    wait_for(exec);
    const auto give_up = [&](const auto&... cause) {
      throw ConvergenceError(
          concatenate("potentia::GridHamiltonian::solve: band ", first + (failed - bands_.begin()), cause...));
    };
    const SolverOptions& options = rule_.options;
    if (has(Progress::not_finite) || has(Progress::broke_down))  // their gaps may no longer be zeros
      for (auto* workspace : {&r_, &p_, &q_, &d_}) workspace->release();
    if (failed->progress == Progress::out_of_iterations)
      give_up(" did not reach the tolerance ", options.tolerance, " in ", options.max_iterations, " iterations");
    if (failed->progress == Progress::vanishing_right_side)
      give_up(" has a right-hand side whose squared norm is at most eps = ", options.eps);
    if (failed->progress == Progress::not_finite) give_up(" has a value that is not finite in x, b or the potential");
    give_up(" broke down after ", failed->iterations, " iterations");
  }

  static constexpr const char* label = "potentia::grid::solver";
  Operator<Exec>& a_;
  StoppingRule rule_{};
  Combination combination_{};
  int size_ = 0;                  // of a full block
  std::vector<BandState> bands_;  // the host's copy
  Buffer<Exec, BandState> states_{label};
  Buffer<Exec, int> is_running_{label};
  Buffer<Exec, double> partials_{label}, totals_{label};
  Workspace<Exec, Real> r_{label}, p_{label}, q_{label}, d_{label};
  Workspace<Exec, double> residual_{label};
};

}  // namespace potentia::detail::grid
