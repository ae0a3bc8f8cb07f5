// A system with a brick of space for each rank. On a device, the exchanges overlap the work on the interior atoms.
#pragma once

#include <potentia/md/system.hpp>
#include <potentia/mpi.hpp>
#include <potentia/mpi/md/domain.hpp>

namespace potentia::detail::mpi::domains {

template <class Exec>
class DividedSystem final : public md::System<Exec> {
 public:
  using md::System<Exec>::atoms;

  /// The system keeps `load` up to date. Without one it is evaluated only once, and so its atoms all count alike.
  DividedSystem(const Exec& exec, md::Processes<Exec>& ranks, Communicator& comm,
                std::unique_ptr<ForceField<Exec>> field, const Structure& share, double skin, potentia::mpi::Load* load)
      : md::System<Exec>(exec, ranks, with_pairs_once(std::move(field)), share, skin),
        comm_(comm),
        domain_(exec, comm, share, this->cell(), this->needs_, skin, atoms),
        load_(load) {}

  Matrix lattice() const override { return domain_.lattice(); }

  std::vector<Vec3> positions(const Exec& exec) override {
    std::vector<double> x = copy_to_host(exec, atoms.flat(atoms.x).data(), 3 * atoms.count);
    const std::vector<int> images = atoms.images.to_host(exec);
    const Matrix vectors = lattice();
    for (Index i = 0; i < 3 * atoms.count; ++i) x[i] += vectors.combine(&images[i - i % 3], static_cast<int>(i % 3));
    return md::as_rows<Vec3>(sent_home(exec, std::move(x), 3));
  }

 private:
  /// The bricks are cut anew when the busiest rank has that much more than the mean work, up to so many times in a row.
  static constexpr double tolerated_imbalance = 1.04;
  static constexpr int most_rounds = 4;

  static std::unique_ptr<ForceField<Exec>> with_pairs_once(std::unique_ptr<ForceField<Exec>> field) {
    field->offer_pairs_once(true);
    return field;
  }

  bool reorders_atoms() const override { return true; }
  bool has_unchecked_forces() const override { return has_unchecked_forces_; }
  std::vector<double> sent_home(const Exec& exec, std::vector<double> rows, int width) override {
    return domain_.sent_home(exec, rows, width);
  }

  Displacements displacements(const Exec& exec, const Strain& strain) override {
    const Displacements moved = comm_.merged(domain_.displacements(exec, strain));
    farthest_ = std::sqrt(moved.first);
    return moved;
  }

  /// Once an exchange has begun, all ranks go through all of them. An error waits for the next reduction.
  void find_forces(const Exec& exec, md::Wanted wanted, bool builds) override {
    const std::optional<double> farthest = std::exchange(farthest_, std::nullopt);
    if (!farthest) comm_.agree();
    has_unchecked_forces_ = false;
    if (builds) build_list(exec, farthest.value_or(INFINITY));
    ForceField<Exec>& field = *this->field_;
    const FieldNeeds& needs = this->needs_;
    Halo<Exec>& halo = domain_.halo();
    const bool overlaps = needs.takes_ranges, sends_forward = needs.forward_width > 0;
    const AtomRange interior{0, overlaps ? domain_.interior() : 0}, boundary{interior.end, atoms.count};
    if (!builds) halo.start_positions(exec, domain_.lattice());
    comm_.attempt([&] {
      if (!builds) neighbors::ListDeformation<Exec>::deform(exec, this->list_, domain_.local_cell());
      this->begin_passes(exec, wanted);
      field.copy(exec, {0, atoms.count});
      if (overlaps) field.first_pass(exec, interior);
      if (overlaps && !sends_forward) field.second_pass(exec, interior);
    });
    if (!builds) halo.finish_positions(exec);
    comm_.attempt([&] {
      field.copy(exec, {atoms.count, atoms.x.size()});
      field.first_pass(exec, boundary);
    });
    if (needs.pairs_once()) halo.exchange_sums(exec, field);
    if (sends_forward) {
      halo.start_forward(exec, field);
      if (overlaps) comm_.attempt([&] { field.second_pass(exec, interior); });
      halo.finish_forward(exec, field);
    }
    comm_.attempt([&] { field.second_pass(exec, boundary); });
    if (needs.acts_on_ghosts) halo.add_to_owners(exec, atoms.flat(atoms.f), 3);
    has_unchecked_forces_ = wanted == md::Wanted::forces;
    // Before the totals, or a rank that got spoilt values might report those in place of their cause.
    if (!has_unchecked_forces_) comm_.agree();
  }

  void return_ghosts_rows(const Exec& exec, Span<double> energies, Span<double> virials) override {
    if (this->needs_.pairs_once()) domain_.halo().add_to_owners(exec, energies, 1);
    if (this->needs_.acts_on_ghosts) domain_.halo().add_to_owners(exec, virials, 6);
  }

  /// It leaves the ghosts' positions fresh, and ends in a reduction.
  void build_list(const Exec& exec, double farthest) {
    // The list refuses a cell that is too thin, before it is cut into bricks.
    if (domain_.has_new_cell()) this->list_.set_cell(this->cell());
    domain_.regroup(exec, farthest);
    list_pairs(exec);
    if (load_ != nullptr)
      balance(exec);
    else
      comm_.agree();
  }

  void list_pairs(const Exec& exec) {
    if (comm_.has_failed()) comm_.agree();  // which meets the others' next one
    this->list_.set_cell(domain_.local_cell());
    try {
      this->list_.update(exec, atoms.rows(atoms.x), atoms.count);
    } catch (const AtomError& error) {
      // The list names an atom by its place on this rank.
      throw error.renumbered(atoms.ids.to_host(exec)[error.atom()]);
    }
  }

  /// Measures the load. Returns whether it is worth a change: an excess of a few atoms is not.
  bool is_uneven(double tolerated) {
    potentia::mpi::Load& load = *load_;
    load.atoms = atoms.count, load.ghosts = domain_.halo().ghosts(), load.pairs = entries_of(this->list_);
    load.work = static_cast<double>(load.pairs) * (this->needs_.pairs_once() ? 2 : 1) +
                work_per_atom * static_cast<double>(load.atoms) + work_per_ghost * static_cast<double>(load.ghosts);
    const TotalWork total = comm_.merged(TotalWork{load.work, load.work});
    const double mean = total.sum / comm_.size();
    load.imbalance = mean > 0 ? total.most / mean : 1;
    return load.imbalance > tolerated && total.most - mean > 50 * work_per_atom;
  }

  /// Where cuts cannot even out the load, they are tried again only once it has become worse.
  void balance(const Exec& exec) {
    int round = 0;
    while (is_uneven(tolerated_imbalance * (round == 0 ? attained_ : 1)) && round < most_rounds) {
      domain_.rebalance(exec, this->list_, load_->work);
      list_pairs(exec);
      ++round, ++load_->rebalances;
    }
    attained_ = round > 0 ? load_->imbalance : lesser(attained_, load_->imbalance);
  }

  Communicator& comm_;
  Domain<Exec> domain_;
  potentia::mpi::Load* load_;
  bool has_unchecked_forces_ = false;
  double attained_ = 1;             // the least imbalance since the bricks were last cut
  std::optional<double> farthest_;  // that any atom has moved since the last build, if this step has measured it
};

}  // namespace potentia::detail::mpi::domains
