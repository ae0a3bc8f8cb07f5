#include <cli/inputs.hpp>

#include <cli/launcher.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <exception>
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

}  // namespace

void require_same_file(const std::string& path) {
  if (ranks::count() == 1) return;
  const std::int64_t own = digest_of(path), first = ranks::from_first(own);
  if (ranks::any(own != 0 && first != 0 && own != first))
    detail::fail(path, ": the ranks find different files under this name", task_farm_advice);
}

detail::io::TextFile read_on_all_ranks(const std::string& path) {
  std::string text;
  std::exception_ptr failure;
  try {
    if (ranks::rank() == 0) text = detail::io::read_text(path);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  if (ranks::any(failure != nullptr)) {
    if (failure) std::rethrow_exception(failure);
    detail::fail(path, ": rank 0 cannot read the file");
  }
  require_same_file(path);
  return {path, ranks::from_first(std::move(text))};
}

detail::io::StructureFile read_structure_input(const StructureArguments& arguments,
                                               detail::io::TextFile (*read)(const std::string&)) {
  try {
    detail::io::TextFile text = read(arguments.structure);
    return detail::io::read_structure_file(text, arguments.reading, front);
  } catch (const detail::io::NotText& error) {
    detail::fail(error.what(), detail::io::conversion_advice);
  }
}

}  // namespace potentia::cli
