// A MEAM library: entries of 19 words, each of which describes one element.
#pragma once

#include <potentia/io/text.hpp>
#include <potentia/meam/faults.hpp>

namespace potentia::detail::io {

/// Its words are views of the file's text.
struct MeamEntry {
  Words words;
  std::vector<std::int64_t> lines;  ///< Of each word.

  std::string_view name() const { return words[0]; }
  /// Where a value of this element stands, and the name of its column.
  std::pair<std::int64_t, std::string_view> place_of(const meam::Setting& setting) const;
};

/// The words of a line before any '#', without their quotes.
Words unquoted_words(std::string_view line, std::string_view separators);

/// In any letter case.
std::optional<MeamLattice> to_lattice(std::string_view word);
/// For messages.
std::string lattice_names(bool of_library);

/// Whether the line is clearly the first of an entry.
bool starts_meam_entry(std::string_view line);

/// The first entry of each name. As in LAMMPS, an entry's values are not looked at until it is used.
std::vector<MeamEntry> read_meam_entries(TextFile& file);
MeamElement to_element(const MeamEntry& entry, const TextPlace& file);

}  // namespace potentia::detail::io
