// Every frame of a file in turn, with the memory of one.
#pragma once

#include <potentia/io/structure_formats.hpp>

namespace potentia::detail::io {

/// A frame ends where the next one starts, whatever its count says. So a bad frame costs no other.
class FrameStream {
 public:
  /// A data file has one frame.
  explicit FrameStream(const std::string& path);

  /// Moves to the next frame, if there is one. Throws if the rest of the file cannot be read.
  bool next();
  /// Parses that frame, once. After a refusal the stream can go on. Of the options it takes `properties`.
  StructureFile parse(const StructureOptions& options, const Front& front);

 private:
  /// These two start on a frame's first line, and end above its atoms. They return the count that it states.
  std::optional<std::int64_t> pass_xyz_head();
  std::optional<std::int64_t> pass_dump_head();

  LineStream lines_;
  SkipFrame format_;
  StructureText frame_;
  std::string fault_, lammps_units_;
  std::int64_t count_ = 0;  // of the frames so far
  bool has_next_ = true, lacks_newline_ = false;
};

}  // namespace potentia::detail::io
