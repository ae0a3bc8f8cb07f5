// Turns the ranks' shares of the atoms into one frame or data file, a few atoms at a time. Every call is collective,
// and rank 0 writes. A WriteError is thrown on all ranks.
#pragma once

#include <cli/output_file.hpp>
#include <cli/run_start.hpp>
#include <potentia/io/lammps_data_writer.hpp>

namespace potentia::cli {

/// One rank's share of the atoms, and of their results if --columns asks for any.
struct Snapshot {
  Structure share;
  detail::io::FrameResults results;
};

void refuse_stresses_without_volume(const RunArguments& arguments, const Cell& cell);
void warn_of_idle_output_options(const RunArguments& arguments);
void wrap_if_wanted(const RunArguments& arguments, Structure& share);

class StateWriter {
 public:
  /// Warns of what the files will lack.
  StateWriter(const RunArguments& arguments, const RunStart& start);

  /// These leave the file to be published. Only rank 0 has it. `packs` compresses the text with gzip.
  void write_frame(std::optional<OutputFile>& file, Snapshot& snapshot, const RunRecord& record, bool packs) const;
  void write_data(std::optional<OutputFile>& file, Snapshot& snapshot, const RunRecord& record, bool packs) const;

  /// More than a frame is likely to take.
  std::int64_t frame_bytes() const { return frame_bytes_; }

 private:
  std::int64_t atoms_, frame_bytes_;
  bool mask_has_axes_;
  std::optional<detail::io::DataLayout> layout_;
};

}  // namespace potentia::cli
