// L-BFGS (Nocedal, Math. Comp. 35, 773) on dot products alone. It never sees a vector, so the vectors can stay on a
// device or on many ranks, and a step needs only one reduction.
//
// Slot k of the history holds a step s and the change y = (force before) - (force after) that it brought.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

namespace potentia::detail::md {

inline constexpr int history_slots = 10;
using PerSlot = std::array<double, history_slots>;

/// force * f + the sum over the slots of (step * s + change * y).
struct Combination {
  double force = 0;
  PerSlot step{}, change{};
};

/// What is known after a step, with f the new force.
struct Products {
  PerSlot step_force{}, change_force{};       // s . f and y . f
  double step_change = 0, change_change = 0;  // s . y and y . y of that step
};

class Lbfgs {
 public:
  /// The slot for the next step. In a full history that is the oldest slot, whose contents next() still uses.
  int free_slot() const {
    if (order_.size() == history_slots) return order_.front();
    int slot = 0;
    while (std::count(order_.begin(), order_.end(), slot) > 0) ++slot;
    return slot;
  }

  /// Takes in the step that was stored in free_slot().
  void learn(const Products& now) {
    const int slot = free_slot();
    order_.erase(std::remove(order_.begin(), order_.end(), slot), order_.end());
    // The new y is a difference of two forces, and so are its products with the older vectors.
    for (const int older : order_) {
      sy_[older][slot] = last_.step_force[older] - now.step_force[older];
      yy_[older][slot] = yy_[slot][older] = last_.change_force[older] - now.change_force[older];
    }
    sy_[slot][slot] = now.step_change;
    yy_[slot][slot] = now.change_change;
    last_ = now;
    const bool curves_up = now.step_change > 0 && now.change_change > 0;
    concave_slot_ = !curves_up && now.step_force[slot] > 0 ? slot : -1;
    if (!curves_up) return;
    order_.push_back(slot);
    compliance_ = now.step_change / now.change_change;
  }

  /// The step to the minimum of the quadratic model. Where the energy curves down, it is the last step doubled.
  Combination next() const {
    Combination d;
    if (concave_slot_ >= 0) {
      d.step[concave_slot_] = 2;
      return d;
    }
    // The two loops of the usual recursion, on the coefficients.
    const int used = static_cast<int>(order_.size());
    PerSlot alpha{};
    for (int i = used - 1; i >= 0; --i) {
      const int k = order_[i];
      double product = last_.step_force[k];
      for (int j = i + 1; j < used; ++j) product -= alpha[order_[j]] * sy_[k][order_[j]];
      alpha[k] = product / sy_[k][k];
      d.change[k] = -compliance_ * alpha[k];
    }
    d.force = compliance_;
    for (int i = 0; i < used; ++i) {
      const int k = order_[i];
      double product = d.force * last_.change_force[k];
      for (const int j : order_) product += d.change[j] * yy_[k][j];
      for (int j = 0; j < i; ++j) product += d.step[order_[j]] * sy_[order_[j]][k];
      d.step[k] = alpha[k] - product / sy_[k][k];
    }
    return d;
  }

 private:
  std::vector<int> order_;  // the slots in use, oldest first
  Products last_;
  std::array<PerSlot, history_slots> sy_{}, yy_{};  // sy_[j][k] is s_j . y_k, for j no newer than k
  int concave_slot_ = -1;
  double compliance_ = 0.1;  // the inverse stiffness that the model starts from, at first a metal atom's in A^2/eV
};

}  // namespace potentia::detail::md
