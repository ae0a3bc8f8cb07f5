// The sum of a run's external fields at a set of points.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/nbody/models.hpp>

namespace potentia::detail::nbody {

/// Positions and velocities of particles, as rows of three.
struct PhaseSpace {
  const double *x, *v;
  Index count;
  double time;

  KOKKOS_FUNCTION FieldRequest::Header header() const { return {count, time}; }
  KOKKOS_FUNCTION Phase operator()(Index i) const {
    return {{x[3 * i], x[3 * i + 1], x[3 * i + 2]}, {v[3 * i], v[3 * i + 1], v[3 * i + 2]}};
  }
};

/// Sums the models, and lists the points for the caller's own field.
template <class Points>
struct SumModels {
  Points points;
  Span<const Model> models;
  FieldRequest::Header* header;
  Span<Phase> listed;
  Span<FieldValue> values;
  Index threads;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    const FieldRequest::Header own = points.header();
    if (thread == 0) *header = own;
    for (Index i = thread; i < own.count; i += threads) {
      const Phase point = points(i);
      FieldValue sum;
      for (Index m = 0; m < length(models); ++m) models(m).add_to(sum, point.x, point.v);
      values(i) = sum;
      if (length(listed) > 0) listed(i) = point;
    }
  }
};

template <class Exec>
class ExternalSum {
 public:
  ExternalSum(const Exec& exec, const std::vector<ExternalPotential>& potentials, double G,
              const ExternalField<Exec>& own)
      : own_(own) {
    std::vector<Model> models;
    models.reserve(potentials.size());
    for (const ExternalPotential& potential : potentials) models.emplace_back(potential, G);
    models_.assign(exec, models);
  }

  bool has_callers_field() const { return bool(own_); }

  /// Queues the field at up to `most` points, which are given as PhaseSpace gives them. The values hold until the next
  /// call. Without any field, it returns null.
  template <class Points>
  const FieldValue* at(const Exec& exec, Index most, const Points& points) {
    if (most == 0 || (models_.size() == 0 && !own_)) return nullptr;
    const Index threads = on_host<Exec> ? most : lesser<Index>(most, exec.concurrency() / 4);
    const SumModels<Points> kernel{points,
                                   *models_,
                                   header_.resize(exec, 1).data(),
                                   points_.resize(exec, own_ ? most : 0),
                                   values_.resize(exec, most),
                                   threads};
    for_each_unless_few("potentia::nbody::external_models", exec, threads, kernel);
    if (own_) own_.add(exec, {header_.data(), points_.data(), values_.data(), threads});
    return values_.data();
  }

 private:
  ExternalField<Exec> own_;
  Buffer<Exec, Model> models_{"potentia::nbody::models"};
  Buffer<Exec, FieldRequest::Header> header_{"potentia::nbody::field_request"};
  Buffer<Exec, Phase> points_{"potentia::nbody::field_points"};
  Buffer<Exec, FieldValue> values_{"potentia::nbody::external_field"};
};

}  // namespace potentia::detail::nbody
