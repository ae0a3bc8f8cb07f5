// What the parts of the setup layer share. It decides what files, arrays and options mean, once for all fronts.
//
// Whatever changes the result is used. If its meaning is in doubt, it is refused, with the option that settles it.
// A warning is only for what leaves no doubt about the result.
#pragma once

#include <potentia/io/front.hpp>

#include <map>

namespace potentia::setup {

using detail::io::Front;
using Names = std::vector<std::string>;
using MassByName = std::map<std::string, double>;

/// For C and C++. Without a handler, warnings go to standard error.
Front library_front(const WarningHandler& warn = {});

}  // namespace potentia::setup
