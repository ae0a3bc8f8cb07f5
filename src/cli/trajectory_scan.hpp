// What an existing trajectory holds, seen from the step at which a run starts.
#pragma once

#include <cli/run_start.hpp>

namespace potentia::cli {

struct OlderFrames {
  std::int64_t bytes = 0, whole_bytes = 0;      ///< In all, and up to the end of the last whole frame.
  std::int64_t kept_bytes = 0, kept_step = -1;  ///< Of the frames that lead up to the start.
  std::int64_t others = 0;                      ///< The number of frames after those.
  bool are_of_other_run = false;                ///< None is kept then.
  bool have_other_format = false;               ///< Or another number of atoms. None is kept or counted then.
  bool will_be_repeated = false;                ///< The others are an earlier attempt's, and the run writes them again.
  bool ends_torn = false;
};

/// Goes through the file line by line, since it may be larger than the memory.
OlderFrames scan_trajectory(const MdArguments& arguments, const RunStart& start);

}  // namespace potentia::cli
