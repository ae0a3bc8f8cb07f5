// The pass on the host, with one part of the atoms for each thread.
#pragma once

#include <potentia/forces/partition.hpp>
#include <potentia/meam/host/atom_energy.hpp>

#include <memory>

namespace potentia::detail::meam {

template <class Real>
struct HostPass {
  PassData<Real> data;
  Partition partition;
  double* sums;
  const std::unique_ptr<AtomEnergy<Real>>* workspaces;

  void operator()(Index number) const {
    const Part part(partition, number);
    AtomEnergy<Real>& atom = *workspaces[number];
    part.drop_copies();
    part.clear(sums, sums_width(data.extras));
    for (Index slot = part.first; slot < part.end_row; ++slot) {
      if (!data.is_owned(slot)) continue;
      const double energy = atom.evaluate(data, slot);
      add_forces(part, atom, slot);
      if (data.extras != Extras::none) data.tallies[slot] = tally(atom, energy);
      if (data.extras == Extras::virials) add_virials(part, atom, slot);
    }
  }

 private:
  void add_forces(const Part& part, const AtomEnergy<Real>& atom, Index own_slot) const {
    const Index width = sums_width(data.extras);
    const auto add = [&](Index place, const Quad<double>& force) {
      (Quad<double>::load(sums + place * width) + force).store(sums + place * width);
    };
    const bool is_alone = partition.parts == 1;
    Quad<double> own = 0;
    for (int k = 0, count = atom.near.count; k < count; ++k) {
      const Quad<double> gradient = convert<double>(atom.gradient[k]);
      const std::uint32_t slot = atom.near.slot[k];
      if (!is_alone) part.reserve(slot, sums, width);
      add(is_alone ? slot : part.place(slot), -gradient);
      own += gradient;
    }
    add(own_slot, own);
  }

  static EnergyAndVirial tally(const AtomEnergy<Real>& atom, double energy) {
    Quad<Real> diagonal = 0, across = 0;  // xx yy zz, and xy yz zx
    for (int k = 0; k < atom.near.count; ++k) {
      diagonal += atom.near.d[k] * atom.gradient[k];
      across += atom.near.d[k] * swizzle<1, 2, 0, 3>(atom.gradient[k]);
    }
    return {{energy, -diagonal[0], -diagonal[1], -diagonal[2], -across[0], -across[2], -across[1]}};
  }

  void add_virials(const Part& part, const AtomEnergy<Real>& atom, Index own_slot) const {
    atom.share_virial([&](int k, const double* virial) {
      double* to = sums + (k < 0 ? own_slot : part.place(atom.near.slot[k])) * sums_width(Extras::virials) + virial_at;
      for (int c = 0; c < 6; ++c) to[c] += virial[c];
    });
  }
};

struct PlainSums {
  const double* values;
  Index width;
  KOKKOS_FUNCTION double operator()(Index slot, int k) const { return values[slot * width + k]; }
};

template <class Exec, class Real>
class HostTraversal {
 public:
  /// Returns the sums of all slots.
  PlainSums run(const Exec& exec, const PassData<Real>& data) {
    const Index width = sums_width(data.extras);
    Partition partition(threads_of(exec), data.rows.rows, length(data.sites));
    partition.page_table = page_table_.resize(exec, partition.parts * partition.pages).data();
    partition.taken = &taken_;
    // Without parentheses, `new` leaves the workspace's pages untouched.
    while (static_cast<Index>(workspaces_.size()) < partition.parts) workspaces_.emplace_back(new AtomEnergy<Real>);
    do {
      if (taken_ > pool_pages_) pool_pages_ = taken_ + taken_ / 4 + partition.parts;
      taken_ = 0;
      partition.pool_pages = pool_pages_;
      sums_.resize(exec, partition.places() * width);
      for_each("potentia::meam::atoms", exec, partition.parts,
               HostPass<Real>{data, partition, sums_.data(), workspaces_.data()});
      wait_for(exec);
    } while (taken_ > pool_pages_);
    double* sums = sums_.data();
    if (taken_ > 0)
      for_each("potentia::meam::add_copies", exec, partition.pages,
               [=](Index page) { partition.add_copies(page, sums, width); });
    return {sums, width};
  }

  void adapt(const Exec& /*exec*/) {}

 private:
  int taken_ = 0;
  Index pool_pages_ = 0;
  std::vector<std::unique_ptr<AtomEnergy<Real>>> workspaces_;
  Buffer<Exec, double> sums_{"potentia::meam::sums"};
  Buffer<Exec, int> page_table_{"potentia::meam::page_table"};
};

}  // namespace potentia::detail::meam
