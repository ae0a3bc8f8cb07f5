// M2L. The source nodes that a target node takes over from its parent meet the acceptance criterion or do not.
// The multipoles of those that do are translated into the target's local series.
#pragma once

#include <potentia/gravity/multipole/acceptance.hpp>
#include <potentia/gravity/multipole/tuning.hpp>

namespace potentia::detail::gravity {

template <class Exec, class Mode>
class FarField {
  using Series = typename Mode::Series;
  /// Interactions are translated in batches: one in each lane of a warp, or of a host's vector.
  using Real = std::conditional_t<vector_form<Exec>, Simd<float>, float>;
  static constexpr int batch = vector_form<Exec> ? simd_width<float> : warp_size<Exec>;

 public:
  struct Queue {
    alignas(64) float values[Interaction::fields][2 * batch];
    int nodes[2 * batch];
    int work;  ///< What run() has cost, in pairs.
    /// Each lane's series, when it is done. The odd length keeps the rows on different banks.
    float totals[vector_form<Exec> ? 1 : Series::locals / 2][warp_size<Exec> + 1];
  };

  KOKKOS_FORCEINLINE_FUNCTION FarField(const Warp<Exec>& warp, const SourceTree<Series>& sources, const Group& group,
                                       Queue& queue)
      : warp_(warp), sources_(sources), group_(group), queue_(queue) {}

  /// Takes the first `pending` nodes of a list with `room` places. Nodes that are too near are replaced by their
  /// children if their radius is above `opening`, and otherwise kept, at the end of the list. Returns how many are
  /// kept. A node is also kept if its children would not fit, so that a short list costs time but never overflows.
  /// `local` gets the series, in units of the group's radius.
  KOKKOS_FORCEINLINE_FUNCTION int run(int* list, int room, int pending, double opening, double* local) {
    Real sum[Series::locals];
    unroll<Series::locals>([&](auto i) POTENTIA_INLINE_LAMBDA { sum[i.value] = 0; });
    int kept = 0;
    if (warp_.lane() == 0) queue_.work = 0;
    while (pending > 0 || queued_ > 0) {
      while (pending > 0 && queued_ < batch) classify_some(list, room, pending, kept, opening);
      if (queued_ > 0) m2l(sum);
    }
    const auto store = [&](int term, double total) POTENTIA_INLINE_LAMBDA {
      local[term] = total * (term == 0 ? group_.budget.potential : group_.force_unit * group_.radius);
    };
    if constexpr (vector_form<Exec>) {
      unroll<Series::locals>([&](auto i) POTENTIA_INLINE_LAMBDA { store(i.value, sum_of_lanes(sum[i.value])); });
    } else {
      // Through scratch, half of the terms at a time. Shuffles would take five times as many instructions.
      constexpr int half = Series::locals / 2;
      static_assert(Series::locals % 2 == 0);
      unroll<2>([&](auto h) POTENTIA_INLINE_LAMBDA {
        POTENTIA_UNROLL_ALL
        for (int i = 0; i < half; ++i) queue_.totals[i][warp_.lane()] = sum[h.value * half + i];
        warp_.barrier();
        POTENTIA_UNROLL(1)
        for (int i = warp_.lane(); i < half; i += warp_.size) {
          double total = 0;
          POTENTIA_UNROLL(2)
          for (int lane = 0; lane < warp_.size; lane += 4) {
            const float* const four = &queue_.totals[i][lane];
            total += (four[0] + four[1]) + (four[2] + four[3]);
          }
          store(h.value * half + i, total);
        }
        warp_.barrier();
      });
    }
    return kept;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void classify_some(int* list, int room, int& pending, int& kept, double opening) {
    const int taken = lesser(pending, warp_.size);
    pending -= taken;
    const int index = list[pending + lesser(warp_.lane(), taken - 1)];
    const Multipole source = sources_.multipoles(index);
    const int first_child = sources_.nodes(index).first_child;
    int children = sources_.nodes(index).children;
    const bool counts = warp_.lane() < taken && source.mass > 0;
    Interaction e{};
    const bool is_far = counts && is_accepted<typename Mode::Law>(group_, source, e);
    warp_.barrier();

    const int place = warp_.place(is_far, queued_);
    if (is_far) {
      const float values[] = {e.direction[0],  e.direction[1], e.direction[2], e.group_radius,
                              e.source_radius, e.potential,    e.force};
      for (int k = 0; k < Interaction::fields; ++k) queue_.values[k][place] = values[k];
      queue_.nodes[place] = index;
    }

    if (!counts || is_far || source.radius <= opening) children = 0;
    const int limit = room - kept - taken, start = pending;
    const int first = warp_.places(children, pending);
    if (pending > limit) {
      if (first + children > limit) children = 0;
      pending = start;
      warp_.places(children, pending);
    }
    for (int k = 0; k < children; ++k) list[first + k] = first_child + k;
    const bool keeps = counts && !is_far && children == 0;
    const int from_end = warp_.place(keeps, kept);
    if (keeps) list[room - 1 - from_end] = index;
    warp_.barrier();
  }

  /// Adds the last batch of the queue to the series.
  KOKKOS_FORCEINLINE_FUNCTION void m2l(Real (&sum)[Series::locals]) {
    for (int place = queued_ + warp_.lane(); place < batch; place += warp_.size) {
      for (auto& field : queue_.values) field[place] = 0;
      queue_.nodes[place] = 0;
    }
    warp_.barrier();
    queued_ = greater(queued_ - batch, 0);
    if (warp_.lane() == 0) queue_.work += batch * Work<Exec>::m2l;
    const int place = queued_ + warp_.lane();
    const auto field = [&](int k) POTENTIA_INLINE_LAMBDA {
      if constexpr (vector_form<Exec>)
        return Real::load(&queue_.values[k][place]);
      else
        return queue_.values[k][place];
    };
    Real moment[Series::moments];
    if constexpr (vector_form<Exec>)
      sources_.moments.load(&queue_.nodes[place], moment);
    else
      sources_.moments.load(queue_.nodes[place], moment);
    const Real direction[3] = {field(0), field(1), field(2)};
    const typename Series::template Derivatives<Real> derivatives(direction);
    Series::rescale(moment, field(4));
    Real weight[Series::order + 1] = {field(5), field(6)};
    unroll<Series::order - 1>([&](auto n)
                                  POTENTIA_INLINE_LAMBDA { weight[n.value + 2] = weight[n.value + 1] * field(3); });
    unroll<Series::locals>([&](auto i) POTENTIA_INLINE_LAMBDA {
      constexpr int term = Series::locals - 1 - POTENTIA_CONSTANT(i), degree = Series::powers(term).degree();
      sum[term] += weight[degree] * derivatives.template local<term>(moment);
    });
    warp_.barrier();
  }

  const Warp<Exec> warp_;
  const SourceTree<Series>& sources_;
  const Group& group_;
  Queue& queue_;
  int queued_ = 0;
};

}  // namespace potentia::detail::gravity
