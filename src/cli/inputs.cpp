#include <cli/inputs.hpp>

#include <cli/launcher.hpp>
#include <cli/ranks.hpp>

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>

namespace potentia::cli {
namespace {

/// Zero only if this is no regular file.
std::int64_t digest_of(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return 0;
  std::ifstream in(path, std::ios::binary);
  std::vector<char> block(1 << 20);
  std::uint64_t digest = 0;
  while (in.read(block.data(), static_cast<std::streamsize>(block.size())).gcount() > 0)
    digest = 31 * digest + std::hash<std::string_view>()({block.data(), static_cast<std::size_t>(in.gcount())});
  return static_cast<std::int64_t>(digest | 1);
}

detail::io::StructureText chosen_frame(const StructureArguments& arguments) {
  try {
    return detail::io::read_structure_text(arguments.structure, arguments.reading, front);
  } catch (const detail::io::NotText& error) {
    detail::fail(error.what(), detail::io::conversion_advice);
  }
}

}  // namespace

void require_same_file(const std::string& path) {
  if (ranks::count() == 1) return;
  const std::int64_t own = digest_of(path), first = ranks::from_first(own);
  if (ranks::any(own != 0 && first != 0 && own != first))
    detail::fail(path, ": the ranks find different files under this name", task_farm_advice);
}

detail::io::TextFile read_on_all_ranks(const std::string& path) {
  std::string text;
  ranks::on_first([&] { text = detail::io::read_text(path); });
  require_same_file(path);
  return {path, ranks::from_first(std::move(text))};
}

detail::io::StructureFile read_structure_on_all_ranks(const StructureArguments& arguments) {
  detail::io::StructureText own;
  ranks::on_first([&] { own = chosen_frame(arguments); });
  require_same_file(arguments.structure);
  using ranks::from_first;
  return detail::io::parse_structure({arguments.structure, from_first(std::move(own.text)), from_first(own.first_line),
                                      from_first(own.frames), from_first(own.is_last_whole_frame),
                                      from_first(own.lammps_units), from_first(own.warning), from_first(own.frame)},
                                     arguments.reading, front);
}

detail::io::StructureFile read_structure_alone(const StructureArguments& arguments) {
  return detail::io::parse_structure(chosen_frame(arguments), arguments.reading, front);
}

void warn_of_other_frames(const StructureArguments& arguments, const detail::io::StructureFile& file) {
  if (file.frames == 1 || arguments.frames != StructureArguments::Frames::last) return;
  warn(detail::concatenate(file.path, ": the file has ", file.frames, " frames, of which only frame ", file.frame,
                           " (counted from 0) is used; --frame N chooses one",
                           arguments.takes_all_frames ? ", and --frame all takes each" : ""));
}

Json with_frame(Json results, const detail::io::StructureFile& file) {
  if (file.frames > 1) results.update({{"frame", file.frame}, {"frame_count", file.frames}});
  return results;
}

}  // namespace potentia::cli
