// A system with a brick of space for each rank. On a device, each exchange overlaps the work on the interior atoms.
#pragma once

#include <potentia/mpi/domain.hpp>

namespace potentia::detail::mpi {

/// What the ranks tell each other on every step.
struct StepReport {
  Displacements moved;
  bool failed = false;
  void merge(const StepReport& other) {
    moved.merge(other.moved);
    failed |= other.failed;
  }
};

template <class Exec>
class DividedSystem final : public md::System<Exec> {
 public:
  using md::System<Exec>::atoms;

  DividedSystem(const Exec& exec, md::Processes<Exec>& ranks, Communicator& comm,
                std::unique_ptr<ForceField<Exec>> field, const Structure& share, double skin)
      : md::System<Exec>(exec, ranks, std::move(field), share, skin),
        comm_(comm),
        domain_(exec, comm, share, this->cell(), this->needs_, skin, atoms) {}

  Matrix lattice() const override { return domain_.lattice(); }

  std::vector<Vec3> positions(const Exec& exec) override {
    std::vector<double> x = copy_to_host(exec, atoms.flat(atoms.x).data(), 3 * atoms.count);
    const std::vector<int> images = atoms.images.to_host(exec);
    const Matrix vectors = lattice();
    for (Index i = 0; i < 3 * atoms.count; ++i) x[i] += vectors.combine(&images[i - i % 3], static_cast<int>(i % 3));
    return md::as_rows<Vec3>(sent_home(exec, std::move(x), 3));
  }

 private:
  bool reorders_atoms() const override { return true; }
  std::vector<double> sent_home(const Exec& exec, std::vector<double> rows, int width) override {
    return domain_.sent_home(exec, rows, width);
  }

  Displacements displacements(const Exec& exec, const Strain& strain) override {
    const StepReport report =
        comm_.merged_unchecked(StepReport{domain_.displacements(exec, strain), comm_.has_failed()});
    if (report.failed) comm_.agree();
    return report.moved;
  }

  /// An error in the passes waits for the next exchange between all ranks.
  void find_forces(const Exec& exec, md::Wanted wanted, bool builds) override {
    if (builds)
      build_list(exec);
    else
      neighbors::ListDeformation<Exec>::deform(exec, this->list_, domain_.local_cell());
    ForceField<Exec>& field = *this->field_;
    const FieldNeeds& needs = this->needs_;
    const bool overlaps = needs.takes_ranges, sends_forward = needs.forward_width > 0;
    const AtomRange interior{0, overlaps ? domain_.interior() : 0}, boundary{interior.end, atoms.count};
    if (!builds) domain_.start_positions(exec);
    comm_.attempt([&] {
      this->begin_passes(exec, wanted);
      field.copy(exec, {0, atoms.count});
      if (overlaps) field.first_pass(exec, interior);
      if (overlaps && !sends_forward) field.second_pass(exec, interior);
    });
    if (!builds) domain_.finish(exec);
    comm_.attempt([&] {
      field.copy(exec, {atoms.count, atoms.x.size()});
      field.first_pass(exec, boundary);
    });
    if (sends_forward) {
      domain_.start_forward(exec, field);
      if (overlaps) comm_.attempt([&] { field.second_pass(exec, interior); });
      domain_.finish(exec);
      comm_.attempt([&] { domain_.unpack_forward(exec, field); });
    }
    comm_.attempt([&] { field.second_pass(exec, boundary); });
    if (needs.acts_on_ghosts) domain_.add_to_owners(exec, atoms.flat(atoms.f), 3);
  }

  void return_ghosts_virials(const Exec& exec, Span<double> virials) override {
    if (this->needs_.acts_on_ghosts) domain_.add_to_owners(exec, virials, 6);
  }

  /// It leaves the ghosts' positions fresh.
  void build_list(const Exec& exec) {
    comm_.together([&] {
      this->list_.set_cell(this->cell());  // which refuses a cell that is too thin, before it is cut into bricks
      domain_.regroup(exec);
      this->list_.set_cell(domain_.local_cell());
      try {
        this->list_.update(exec, atoms.rows(atoms.x), atoms.count);
      } catch (const AtomError& error) {
        // The list names an atom by its place on this rank.
        throw error.renumbered(atoms.ids.to_host(exec)[error.atom()]);
      }
    });
  }

  Communicator& comm_;
  Domain<Exec> domain_;
};

}  // namespace potentia::detail::mpi
