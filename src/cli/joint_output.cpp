#include <cli/joint_output.hpp>

#include <cli/output.hpp>
#include <cli/ranks.hpp>

namespace potentia::cli {

void write_jointly(std::optional<OutputFile>& file, bool packs, const std::function<void(const TextSink&)>& make_text) {
  // After a failure rank 0 must still take what the others send.
  std::string failure;
  make_text([&](std::string_view text) {
    try {
      if (failure.empty()) packs ? write_gzip(*file, text) : file->write(text);
    } catch (const WriteError& error) {
      failure = error.what();
    }
  });
  if (failure = ranks::from_first(failure); !failure.empty()) throw WriteError(failure);
}

}  // namespace potentia::cli
