// What the bindings of EAM and of its drivers share.
#pragma once

#include <python/binding.hpp>

#include <potentia/io/eam_files.hpp>

namespace potentia::python {

using detail::io::EamFiles;
using runtime::Exec;
using runtime::queue;
using Names = std::vector<std::string>;
using Periodic = std::array<bool, 3>;
template <class T, nb::ssize_t... Shape>
using Plain = nb::ndarray<T, nb::shape<Shape...>, nb::c_contig, nb::device::cpu>;

inline EamPrecision precision_of(bool mixed) { return mixed ? EamPrecision::mixed : EamPrecision::double_precision; }

}  // namespace potentia::python
