// Telling the structure formats apart, and what their readers share.
#include <potentia/io/lammps.hpp>

#include <algorithm>

namespace potentia::detail::io {
namespace {

bool is_numbers(std::string_view line, std::size_t count) {
  const Words words = split(line.substr(0, line.find_first_of("#!")));
  return words.size() == count && std::all_of(words.begin(), words.end(), is_number);
}

/// After its title, a POSCAR has a scale and three cell vectors.
bool is_poscar(TextFile& file) {
  file.seek(0);
  bool fits = file.next_line() && (is_numbers(file.line(), 1) || is_numbers(file.line(), 3));
  for (int c = 0; c < 3; ++c) fits = fits && file.next_line() && is_numbers(file.line(), 3);
  return fits;
}

[[noreturn]] void refuse_format(const TextFile& file, const char* format, const char* name_in_ase) {
  std::string path;
  for (const char c : file.path()) path += c == '\'' ? "'\\''" : std::string(1, c);
  const bool needs_quotes = path.find_first_of(" \t'\"$`&|;<>()*?[]{}#!\\~") != npos;
  fail(file.path(), ": this is ", format, ", which Potentia does not read. ASE converts it: ase convert -i ",
       name_in_ase, ' ', needs_quotes ? "'" + path + "'" : path, " out.extxyz");
}

void refuse_other_formats(TextFile& file) {
  if (is_poscar(file)) refuse_format(file, "a POSCAR file of VASP", "vasp");
  const std::string start = lower_case(file.text().substr(0, 1 << 16));
  const auto has_line = [&](const std::string& opening) {
    return starts_with(trimmed(start), opening) || start.find('\n' + opening) != npos;
  };
  if (has_line("_cell_length_a") || has_line("data_") || has_line("loop_")) refuse_format(file, "a CIF file", "cif");
  if (has_line("number of particles") && has_line("h0(1,1)")) refuse_format(file, "a CFG file of AtomEye", "cfg");
}

StructureFile read_any_format(TextFile& file, const StructureOptions& options, const Front& front) {
  file.seek(file.text().find_first_not_of(blanks));
  const SkipFrame format = skipper_for(file.line());
  if (format == skip_xyz_frame) return read_xyz(file, options.properties, front);
  if (!options.properties.empty()) fail(file.path(), ": ", front.option("properties"), " is only for XYZ files");
  if (format == skip_dump_frame) return read_lammps_dump(file);
  file.seek(0);
  StructureFile result = read_lammps_data(file, front);
  if (options.frame != 0 && options.frame != -1)
    fail(file.path(), ": there is no frame ", options.frame, "; a data file has only frame 0");
  return result;
}

}  // namespace

SkipFrame skipper_for(std::string_view line) {
  return to_integer(trimmed(line)) ? skip_xyz_frame : starts_with(trimmed(line), "ITEM:") ? skip_dump_frame : nullptr;
}

void go_to_first_words(LineStream& lines) {
  do
    if (!lines.next_line()) lines.fail_at(1, "the file is empty");
  while (trimmed(lines.line()).empty());
}

std::string column_name(std::string_view name) {
  std::string plain(name);
  std::replace_if(
      plain.begin(), plain.end(),
      [](unsigned char c) { return c <= ' ' || std::string_view(":=\"'[]{}\\").find(static_cast<char>(c)) != npos; },
      '_');
  return plain;
}

void infer_kind(AtomColumn& column) {
  bool are_integers = true, are_numbers = true;
  Words words;
  for (const std::string& value : column.values) {
    split(value, words);
    for (const std::string_view word : words) {
      are_integers = are_integers && to_integer(word) >= INT32_MIN && to_integer(word) <= INT32_MAX;
      are_numbers = are_numbers && to_number(word, Notation::c);
    }
  }
  column.kind = are_integers ? 'I' : are_numbers ? 'R' : 'S';
}

void check_mass_column(const TextFile& file, StructureFile& result) {
  std::vector<double>& masses = result.structure.masses;
  const auto bad = std::find_if(masses.begin(), masses.end(), [](double m) { return !(m > 0 && std::isfinite(m)); });
  if (bad == masses.end()) return;
  if (std::any_of(masses.begin(), masses.end(), [](double mass) { return mass != 0; }))
    fail(file.path(), ": atom ", bad - masses.begin(), " (counted from 0) has the mass ", *bad,
         ", expected more than zero");
  masses.clear();
  result.mass_warnings.push_back(file.path() + ": all of the file's masses are zero, so they are not used");
}

StructureText read_structure_text(const std::string& path, const StructureOptions& options, const Front& front) {
  LineStream lines(path);
  StructureText whole{path, {}};
  lines.record(&whole.text);
  go_to_first_words(lines);
  const SkipFrame skip = skipper_for(lines.line());
  if (skip == nullptr) {
    while (lines.next_line()) {
    }
    return whole;
  }
  try {
    return choose_frame(lines, options.frame, skip,
                        [&](TextFile& frame) { return read_any_format(frame, options, front); });
  } catch (const NotText&) {
    throw;
  } catch (const Error&) {
    TextFile start(path, concatenate(lines.start(), '#'));  // which is then not empty
    refuse_other_formats(start);
    throw;
  }
}

StructureFile parse_structure(StructureText text, const StructureOptions& options, const Front& front) {
  TextFile file(text.path, std::move(text.text), text.first_line);
  try {
    StructureFile result = read_any_format(file, options, front);
    if (!text.lammps_units.empty()) take_lammps_units(file, text.lammps_units, result);
    result.path = text.path;
    result.frames = text.frames;
    result.frame = text.frame;
    result.is_last_whole_frame = text.is_last_whole_frame;
    if (!text.warning.empty()) result.warnings.push_back(text.warning);
    return result;
  } catch (const Error&) {
    refuse_other_formats(file);
    throw;
  }
}

FileOutline outline_of(const std::string& path) {
  FileOutline outline;
  try {
    LineStream lines(path);
    go_to_first_words(lines);
    const SkipFrame skip = skipper_for(lines.line());
    if (skip == nullptr) {
      const Words title = split(lines.line(), " \t\r=,");
      for (std::size_t i = 0; i + 1 < title.size(); ++i)
        if (is_one_of(title[i], "step timestep")) outline.step = to_step(title[i + 1]).value_or(0);
      return outline;
    }
    FrameHead head;
    outline.has_more_frames = skip(lines, head) && lines.next_filled_line() && skipper_for(lines.line()) == skip;
    outline.step = INT64_MAX;  // which stays if the frame is of a later format
    const StructureFile keys = read_keys_of(head.xyz_comment);
    outline.step = to_step(head.dump_step).value_or(keys.structure.step);
    outline.run_settings = keys.run_settings;
  } catch (const Error&) {
    return outline;
  }
  return outline;
}

}  // namespace potentia::detail::io
