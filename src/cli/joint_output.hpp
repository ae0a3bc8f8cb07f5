// One output from the text of all ranks.
#pragma once

#include <cli/output_file.hpp>
#include <potentia/io/shares.hpp>

namespace potentia::cli {

using detail::io::TextSink;

/// All ranks call make_text(write), and what rank 0 passes to `write` goes into its file. `packs` compresses that with
/// gzip. A WriteError is thrown on all ranks.
void write_jointly(std::optional<OutputFile>& file, bool packs, const std::function<void(const TextSink&)>& make_text);

}  // namespace potentia::cli
