// LAMMPS's two MEAM files: the library of elements, and the parameter file that numbers some of them.
#pragma once

#include <potentia/io/text.hpp>

namespace potentia::detail::io {

/// `spline` is a file of meam/spline or meam/sw/spline, and `other` is anything else, such as an EAM file.
enum class MeamFileKind { library, parameters, spline, other };

/// Judges by the first lines, and refuses nothing. The file's current line stays as it is.
MeamFileKind meam_file_kind(TextFile& file);

/// The names in a library, each once, in the file's order.
std::vector<std::string> meam_library_names(TextFile& library);

/// read_meam() for files that are already in memory. `parameters` may be null.
MeamPotential parse_meam(TextFile& library, TextFile* parameters, const std::vector<std::string>& elements,
                         Warnings& warnings);

}  // namespace potentia::detail::io
