// Debian leaves out LAMMPS's copy of {fmt}, and its own is too new. LAMMPS's headers need only these names, in
// templates that this program never uses.
#pragma once

namespace fmt {
struct string_view {};
struct format_args {};
template <class... Types, class... Arguments>
format_args make_args_checked(Arguments&&...);
}  // namespace fmt
