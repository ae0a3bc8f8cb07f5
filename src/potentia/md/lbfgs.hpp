// L-BFGS (Nocedal, Math. Comp. 35, 773) on dot products alone. It never sees a vector, so the vectors can stay on a
// device or on many ranks, and a step needs only one reduction.
//
// Slot k of the history holds a step s and the change y = (force before) - (force after) that it brought.
#pragma once

#include <potentia/core/launch.hpp>

namespace potentia::detail::md {

inline constexpr int history_slots = 10;
using PerSlot = Sums<double, history_slots>;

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
  KOKKOS_FUNCTION int free_slot() const { return used_ == history_slots ? order_[0] : spare_; }
  /// The inverse stiffness along the last step on which the energy curved up, in A^2/eV.
  KOKKOS_FUNCTION double compliance() const { return compliance_; }

  /// Takes in the step that was stored in free_slot().
  KOKKOS_FUNCTION void learn(const Products& now) {
    const int slot = free_slot();
    if (used_ == history_slots) {
      for (int i = 1; i < history_slots; ++i) order_[i - 1] = order_[i];
      --used_, spare_ = slot;
    }
    // The new y is a difference of two forces, and so are its products with the older vectors.
    for (int i = 0; i < used_; ++i) {
      const int older = order_[i];
      sy_[older][slot] = last_.step_force[older] - now.step_force[older];
      yy_[older][slot] = yy_[slot][older] = last_.change_force[older] - now.change_force[older];
    }
    sy_[slot][slot] = now.step_change;
    yy_[slot][slot] = now.change_change;
    last_ = now;
    const bool curves_up = now.step_change > 0 && now.change_change > 0;
    concave_slot_ = !curves_up && now.step_force[slot] > 0 ? slot : -1;
    if (!curves_up) return;
    order_[used_++] = slot;
    spare_ = used_;
    compliance_ = now.step_change / now.change_change;
  }

  /// The step to the minimum of the quadratic model. Where the energy curves down, it is the last step doubled.
  KOKKOS_FUNCTION void next(Combination& d) const {
    d = {};
    if (concave_slot_ >= 0) {
      d.step[concave_slot_] = 2;
      return;
    }
    // The two loops of the usual recursion, on the coefficients.
    PerSlot& alpha = d.step;
    for (int i = used_ - 1; i >= 0; --i) {
      const int k = order_[i];
      double product = last_.step_force[k];
      for (int j = i + 1; j < used_; ++j) product -= alpha[order_[j]] * sy_[k][order_[j]];
      alpha[k] = product / sy_[k][k];
      d.change[k] = -compliance_ * alpha[k];
    }
    d.force = compliance_;
    for (int i = 0; i < used_; ++i) {
      const int k = order_[i];
      double product = d.force * last_.change_force[k];
      for (int j = 0; j < used_; ++j) product += d.change[order_[j]] * yy_[k][order_[j]];
      for (int j = 0; j < i; ++j) product += d.step[order_[j]] * sy_[order_[j]][k];
      d.step[k] = alpha[k] - product / sy_[k][k];
    }
  }

 private:
  int order_[history_slots] = {};  // the slots in use, oldest first
  int used_ = 0, spare_ = 0;       // their number, and a slot that is not among them if there is one
  Products last_;
  PerSlot sy_[history_slots], yy_[history_slots];  // sy_[j][k] is s_j . y_k, for j no newer than k
  int concave_slot_ = -1;
  double compliance_ = 0.1;  // the inverse stiffness that the model starts from, at first a metal atom's in A^2/eV
};

}  // namespace potentia::detail::md
