// The original: LAMMPS's own pair style, which one of Potentia's stands in for. Most runs never need it, and LAMMPS is
// slow to read a potential. So the input's lines are kept, and it is made from them on demand.
#pragma once

#include <neighbor.h>
#include <pair.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace potentia::lammps {

using Words = std::vector<std::string>;

/// The arguments of a pair_coeff command.
struct CoeffLine {
  Words words;
  /// By the word that names it, the text of each file, which only rank 0 has. A file may be gone or have changed by the
  /// time that the original reads it.
  std::map<std::size_t, std::shared_ptr<const std::string>> files{};
  /// Whether the original checks on every rank that the files exist, although only rank 0 reads them.
  bool is_sought_by_all_ranks = false;
};

/// Gives every rank the text, which must be empty on the ranks that do not have it.
void share(LAMMPS_NS::Comm* comm, std::string& text);

/// Takes back a request for a neighbour list, before LAMMPS has acted on it.
void withdraw_request(LAMMPS_NS::Neighbor* neighbor, LAMMPS_NS::NeighRequest* request);

class Original : LAMMPS_NS::Pointers {
 public:
  Original(LAMMPS_NS::LAMMPS* lammps, std::string name) : Pointers(lammps), name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  /// Forgets all lines.
  void start_over(const std::string& name, const Words& settings = {});
  void keep(CoeffLine line) { lines_.push_back(std::move(line)); }

  /// Chooses the KOKKOS package's form of the style if that is wanted and in use, and else the plain one.
  void begin_run(bool wants_kokkos) { wants_kokkos_ = wants_kokkos, is_prepared_ = false; }

  /// All ranks must call the next three together. This one takes a line at once, so LAMMPS reports its errors and sets
  /// the masses.
  LAMMPS_NS::Pair& read(CoeffLine line);
  /// The style with all lines taken.
  LAMMPS_NS::Pair& make();
  /// The same, ready for init_one(). It has asked for no neighbour list, since a hybrid style knows only the stand-in.
  LAMMPS_NS::Pair& prepare();

  /// Null until it is made.
  LAMMPS_NS::Pair* get() const { return style_.get(); }
  bool is_prepared() const { return is_prepared_; }

 private:
  void take(CoeffLine line);

  std::string name_, made_name_;
  Words settings_;
  std::vector<CoeffLine> lines_;
  std::size_t lines_taken_ = 0;
  std::unique_ptr<LAMMPS_NS::Pair> style_;
  bool wants_kokkos_ = true, is_prepared_ = false;
};

}  // namespace potentia::lammps
