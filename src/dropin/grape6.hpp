// What stands behind the GRAPE-6 calls: particles that the host program sets one at a time, and one block in flight.
#pragma once

#include <dropin/dropin.hpp>
#include <potentia/gravity/resident/block_sum.hpp>
#include <potentia/gravity/resident/within_radius.hpp>

#include <algorithm>

namespace potentia::dropin {

using detail::gravity::MovingPoint;
using detail::gravity::Orbit;
using detail::gravity::TargetField;

/// The j-particles as they were last set. It is plain host data, so that setting one costs next to nothing.
class ParticleMemory {
 public:
  detail::gravity::Extremes extremes;

  void set(int address, const Orbit& orbit) {
    if (address < 0) detail::fail("the address is ", address);
    if (!orbit.is_valid()) detail::fail("particle ", orbit.label, ": a value is not finite, or its mass is negative");
    if (address >= size()) orbits_.resize(address + 1, Orbit::absent()), is_changed_.resize(address + 1);
    orbits_[address] = orbit;
    extremes.include(orbit);
    if (is_changed_[address] == 0) changed_.push_back(address);
    is_changed_[address] = 1;
  }

  int size() const { return static_cast<int>(orbits_.size()); }
  const Orbit& operator[](int address) const { return orbits_[address]; }

  /// The addresses that were set since forget_changes().
  const std::vector<int>& changed() const { return changed_; }
  void forget_changes() {
    for (const int address : changed_) is_changed_[address] = 0;
    changed_.clear();
  }

 private:
  std::vector<Orbit> orbits_;
  std::vector<char> is_changed_;
  std::vector<int> changed_;
};

struct ChangedOrbit {
  Orbit orbit;
  int address;
};

/// One launch takes a block's changes and targets from the host's memory.
struct ReceiveBlock {
  const ChangedOrbit* changes;
  Index change_count;
  detail::gravity::MovingSources sources;
  const MovingPoint* given;
  MovingPoint* targets;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (i < change_count)
      sources.store(changes[i].address, changes[i].orbit);
    else
      targets[i - change_count] = given[i - change_count];
  }
};

/// The arguments of g6calc_firsthalf.
struct GrapeBlock {
  int sources, count;
  const int* index;
  const double *x, *v;
  double eps2;
  const double* h2;
};

class Grape6 : public runtime::Resource {
 public:
  runtime::Staging staging;

  void open(GravityPrecision precision) {
    finish();
    sum_ = detail::gravity::BlockSum<Exec>({1, 0, precision});
    columns_.reset(queue(), 0);
    radius2_.clear();
    has_lists_ = false;
  }

  /// Queues the sum. The caller's arrays are then free to change.
  void start(ParticleMemory& memory, double time, const GrapeBlock& block) {
    if (block.sources < 0 || block.count < 0) detail::fail("nj is ", block.sources, ", and ni is ", block.count);
    if (!detail::is_finite(block.eps2) || block.eps2 < 0) detail::fail("eps2 is ", block.eps2);
    finish();
    const Index changes = stage_changes(memory);
    stage_targets(block);
    detail::for_each_unless_few(
        "potentia::g6::receive", queue(), changes + block.count,
        ReceiveBlock{changes_.data(), changes, *columns_, given_.data(), targets_.resize(queue(), block.count).data()});
    sources_ = *columns_;
    sources_.count = detail::lesser(block.sources, memory.size());
    time_ = time;
    has_lists_ = false;
    is_running_ = true;
    sum_.run(queue(), sources_, memory.extremes.units(1), {{block.count, time}, targets_.data()},
             detail::gravity::KeepField{fields_.resize(queue(), block.count).data()});
  }

  /// Waits for the last block's first `count` fields.
  const TargetField* fields(int count) {
    if (count > block_size()) detail::fail("ni is ", count, ", but g6calc_firsthalf had ", block_size(), " particles");
    finish();
    return fields_.data();
  }

  /// The indices of the particles within the radius of one of the last block's targets, in ascending order.
  std::vector<int> neighbours(int pipe) {
    if (pipe < 0 || pipe >= block_size())
      detail::fail("ipipe is ", pipe, ", but g6calc_firsthalf had ", block_size(), " particles");
    if (!has_lists_) lists_ = search_.find(queue(), sources_, time_, targets_.data(), radius2_);
    has_lists_ = true;
    std::vector<int> list(lists_.labels.begin() + lists_.first[pipe], lists_.labels.begin() + lists_.first[pipe + 1]);
    std::sort(list.begin(), list.end());
    return list;
  }

 private:
  template <class T>
  using HostVisible = detail::Buffer<Exec, T, detail::HostVisibleSpace<Exec>>;

  int block_size() const { return static_cast<int>(radius2_.size()); }

  void finish() {
    if (is_running_) detail::wait_for(queue());
    is_running_ = false;
  }

  /// Returns their number. If the columns must grow, every particle goes again.
  Index stage_changes(ParticleMemory& memory) {
    const bool grows = memory.size() > (*columns_).count;
    if (grows) columns_.reset(queue(), memory.size() + Index{memory.size() / 8});
    const Index count = grows ? memory.size() : static_cast<Index>(memory.changed().size());
    const auto changes = changes_.resize(queue(), count);
    for (int k = 0; k < count; ++k) {
      const int address = grows ? k : memory.changed()[k];
      changes(k) = {memory[address], address};
    }
    memory.forget_changes();
    return count;
  }

  void stage_targets(const GrapeBlock& block) {
    // The sources have no softening, and a pair takes the rms of its two lengths.
    const double softening = std::sqrt(2 * block.eps2);
    const auto given = given_.resize(queue(), block.count);
    for (Index i = 0; i < block.count; ++i) {
      const double *x = block.x + 3 * i, *v = block.v + 3 * i;
      if (!detail::are_finite(x[0], x[1], x[2], v[0], v[1], v[2]))
        detail::fail("particle ", block.index[i], ": its position or velocity is not finite");
      given(i) = {{x[0], x[1], x[2]}, {v[0], v[1], v[2]}, softening, block.index[i]};
    }
    radius2_.assign(block.h2, block.h2 + block.count);
  }

  detail::gravity::SourceColumns<Exec> columns_;
  detail::gravity::MovingSources sources_{};  // those of the last block
  detail::gravity::BlockSum<Exec> sum_{{}};
  detail::gravity::WithinRadius<Exec> search_;
  detail::gravity::LabelLists lists_;
  std::vector<double> radius2_;
  double time_ = 0;
  bool is_running_ = false, has_lists_ = false;
  HostVisible<ChangedOrbit> changes_{"potentia::g6::changes"};
  HostVisible<MovingPoint> given_{"potentia::g6::given_targets"};
  HostVisible<TargetField> fields_{"potentia::g6::fields"};
  detail::Buffer<Exec, MovingPoint> targets_{"potentia::g6::targets"};
};

}  // namespace potentia::dropin
