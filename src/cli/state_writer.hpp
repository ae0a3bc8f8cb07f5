// Writes the frames and the final state of md or relax. Every call is collective, and rank 0 writes.
#pragma once

#include <cli/eam_system.hpp>
#include <cli/output_file.hpp>
#include <potentia/io/writing.hpp>

namespace potentia::cli {

/// One rank's share of the atoms, and of their results if --columns asks for any.
struct Snapshot {
  Structure share;
  detail::io::FrameResults results;
};

class StateWriter {
 public:
  /// Refuses a final state that would replace an input, and warns of what the files will lack. It changes no file yet.
  StateWriter(const RunArguments& arguments, const EamSystem& start, std::int64_t atoms, bool has_trajectory);

  void open();
  /// In extended XYZ, which `packs` compresses with gzip.
  void write_frame(std::optional<OutputFile>& file, Snapshot snapshot, bool packs = false) const;
  /// A file whose name ends in .gz is compressed.
  void write_final_state(Snapshot snapshot);

 private:
  const RunArguments& arguments_;
  std::int64_t atoms_;
  bool mask_has_axes_;
  std::vector<double> type_masses_;  // for a data file
  std::optional<OutputFile> final_state_;
};

}  // namespace potentia::cli
