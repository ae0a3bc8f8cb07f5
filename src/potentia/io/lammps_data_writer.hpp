// The text of a LAMMPS data file, a few atoms at a time. Several processes can each give the rows of a share of the
// atoms. What LAMMPS has no place for goes into comments, from which Potentia reads it back.
#pragma once

#include <potentia/io/writing.hpp>

namespace potentia::detail::io {

/// What follows from all the atoms of a run, and stays the same as they move.
struct DataLayout {
  /// For so many copies of the start. `default_masses` are by type, and serve where the atoms have no masses.
  DataLayout(const Structure& start, std::int64_t copies, std::vector<double> default_masses);

  std::int64_t atoms;
  std::vector<double> type_masses;
  bool has_lammps_ids, has_odd_ids, has_several_masses_in_a_type = false;
};

/// How LAMMPS will find the system changed in such a file. Throws if Potentia could not read the system back.
Warnings lammps_data_changes(const Structure& start, const DataLayout& layout);

class DataText {
 public:
  using LargestOfAll = std::function<double(double)>;

  /// The share's atoms are those from `first_atom` on. The share and the layout must outlive this.
  DataText(const Structure& share, std::int64_t first_atom, const DataLayout& layout, const LargestOfAll& largest);

  /// The file has these parts in this order. It has the last two only if the atoms have velocities or momenta.
  std::string head() const;
  void append_atom(std::string& text, std::size_t atom) const;
  static constexpr std::string_view velocities_title = "\nVelocities\n\n";
  void append_velocity(std::string& text, std::size_t atom) const;

 private:
  /// The same system in a box that LAMMPS takes.
  struct Box {
    Mat3 rotation, vectors;
    Vec3 origin;

    Box(const Structure& s, const LargestOfAll& largest);
    void enclose_atoms(const Structure& s, int axis, const LargestOfAll& largest);
  };

  std::string id_of(std::size_t atom) const;
  std::string properties() const;
  std::string comments() const;

  const Structure& s_;
  std::int64_t first_atom_;
  const DataLayout& layout_;
  Box box_;
  Wrapper wrapper_;
  // Molecules and charges have their atom styles. The other columns go into a comment after each atom.
  const AtomColumn *molecules_ = nullptr, *charges_ = nullptr;
  std::vector<const AtomColumn*> others_;
};

}  // namespace potentia::detail::io
