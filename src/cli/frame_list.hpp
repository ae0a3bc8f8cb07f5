// --frame all: takes a file's frames through a batch, a part at a time, and reports on each in the file's order.
#pragma once

#include <cli/commands.hpp>
#include <cli/output.hpp>
#include <potentia/io/writing.hpp>
#include <setup/metal.hpp>

#include <nlohmann/json.hpp>

namespace potentia::cli {

/// What a command has found for one frame.
struct FrameOutcome {
  std::string error;        ///< Why it has failed, or not converged.
  bool has_values = false;  ///< If not, the rest does not count.
  std::optional<std::int64_t> atom_past_table{};
  std::string row{};     ///< Of the table, after the frame's number and its atoms.
  Json values = Json();  ///< With --json, in place of the row.
  Structure state{};     ///< For --final, like the results.
  detail::io::FrameResults results{};
};

/// Frames that share their tables and their precision.
struct FrameGroup {
  const setup::Potential& potential;
  ForcePrecision precision;
  const std::vector<Structure>& structures;
  std::function<void(std::int64_t)> progress;           ///< As in BatchOptions.
  std::function<void(std::size_t, FrameOutcome)> give;  ///< Takes each structure's place and outcome.
};

struct ListCommand {
  const char* name;
  setup::Purpose purpose;
  std::string heading;      ///< Of the rows.
  Json no_values;           ///< What the JSON of a frame has if that is refused.
  std::int64_t part_atoms;  ///< A part ends with the frame that brings it to so many.
  /// Refuses so many copies of a frame if the memory cannot hold them. It may be empty.
  std::function<void(const Structure&, const setup::Potential&, std::int64_t atoms)> require_room;
  std::function<void(const FrameGroup&)> compute;
};

/// Throws at the end if any frame has an error.
void run_on_all_frames(const RunArguments& arguments, const ListCommand& command, bool json);

/// Text in printf's format, for a row.
[[gnu::format(printf, 1, 2)]] std::string formatted(const char* format, ...);

}  // namespace potentia::cli
