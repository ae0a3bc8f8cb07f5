// The input of --frame all: each frame of a file, settled as a single call would settle it.
#pragma once

#include <cli/commands.hpp>
#include <potentia/io/frame_stream.hpp>
#include <setup/metal.hpp>

#include <set>

namespace potentia::cli {

struct Frame {
  std::int64_t number = 0;  ///< From 0.
  /// If the frame is refused, this has what could be read of it, for --final.
  Structure structure;
  std::string error;
  std::vector<std::string> warnings;
};

class FrameSource {
 public:
  FrameSource(const RunArguments& arguments, const setup::Purpose& purpose);

  /// Nothing at the end of the file. Throws if the rest of it cannot be read.
  std::optional<Frame> next();
  /// At the end. A pair of --types need not fit every frame, but one that fits none is a mistake.
  void refuse_idle_pairs() const;

  const setup::PotentialFiles& files() const { return files_; }

 private:
  StructureOptions options_for(const Structure& frame);
  void refuse_other_numbering(const setup::StructureFile& file);
  void settle(Frame& frame);

  const RunArguments& arguments_;
  setup::Purpose purpose_;
  detail::io::FrameStream stream_;
  setup::PotentialFiles files_;
  setup::Names elements_;
  setup::MassByName masses_;
  std::set<std::string> idle_pairs_;
  std::optional<bool> counts_from_zero_;  // as the first frame with numeric species does
  std::int64_t count_ = 0;
};

}  // namespace potentia::cli
