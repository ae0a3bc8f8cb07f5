#include <cli/loaded_system.hpp>

#include <cli/inputs.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>
#include <potentia/core/fingerprint.hpp>
#include <setup/replicate.hpp>

namespace potentia::cli {

LoadedSystem load_system(const MetalArguments& arguments, const setup::Purpose& purpose) {
  setup::StructureFile file = read_structure_on_all_ranks(arguments);
  std::uint64_t checksum = 0;
  const auto read = [&](const std::string& path) {
    detail::io::TextFile text = read_on_all_ranks(path);
    checksum += detail::hash_of_text(text.text());
    return text;
  };
  const setup::PotentialFiles files(arguments.potential_input(), front, read);
  LoadedSystem system{setup::settle_metal(std::move(file), files, arguments.reading, arguments.masses, purpose, front),
                      setup::potential_styles.name_of(files.style())};
  if (arguments.zbl) setup::settle_zbl(system.potential, *arguments.zbl, system.structure.type_names, front);
  system.precision = setup::settle_precision(setup::force_precisions.at(arguments.precision), system.potential,
                                             system.structure.type_names, front);
  system.potential_checksum = checksum;
  return system;
}

std::int64_t replicated_size(const Structure& structure, const std::vector<int>& copies) {
  return setup::replicated_size(structure, copies, (std::int64_t{1} << 27) * ranks::count(), front);
}

Structure own_share(Structure structure, const std::vector<int>& copies) {
  const auto [first, end] = ranks::block_of(replicated_size(structure, copies));
  return setup::replicated(std::move(structure), copies, first, end);
}

void warn_past_table(std::optional<std::int64_t> atom) {
  if (atom) warn(setup::past_table_warning(*atom));
}

}  // namespace potentia::cli
