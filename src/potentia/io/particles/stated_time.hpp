// The time that a table gives for its particles.
#pragma once

#include <potentia/io/text.hpp>

namespace potentia::detail::io::particles {

/// As the file has it. Only a run needs the time, so src/setup refuses one that is in doubt.
struct StatedTime {
  std::string number, unit{};
};

/// Of a title or comment such as "# t = 0.5", "Snapshot at time 12 Myr" or "# N = 100, time [Myr]: 3".
std::optional<StatedTime> time_in_title(std::string_view line);

/// If a column of this name and unit holds the time, its unit, which may be empty.
std::optional<std::string> unit_of_time_column(std::string_view name, std::string_view unit);

}  // namespace potentia::detail::io::particles
