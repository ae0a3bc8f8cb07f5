#include <cli/frame_source.hpp>

#include <cli/loaded_system.hpp>
#include <cli/output.hpp>
#include <setup/elements.hpp>

namespace potentia::cli {
namespace {

detail::io::FrameStream open_frames(const std::string& path) {
  try {
    return detail::io::FrameStream(path);
  } catch (const detail::io::NotText& error) {
    detail::fail(error.what(), detail::io::conversion_advice);
  }
}

/// The atoms of a frame that does not suit the potential. If they are in doubt themselves, only its keys.
Structure remains_of(setup::StructureFile file, const StructureOptions& options, const setup::Purpose& purpose) {
  const setup::Front silent{front.wording, [](const std::string&) {}};
  Structure keys;
  keys.keys = file.structure.keys;
  try {
    setup::settle_geometry(file, options, silent);
    setup::settle_types(file, options, {}, silent);
    setup::settle_motion(file, options, purpose, silent);
    setup::settle_masses(file, {}, {}, purpose, silent);
    to_extxyz(file.structure);  // which refuses atoms without names
    return std::move(file.structure);
  } catch (const Error&) {
    return keys;
  }
}

}  // namespace

FrameSource::FrameSource(const RunArguments& arguments, const setup::Purpose& purpose)
    : arguments_(arguments),
      purpose_(purpose),
      stream_(open_frames(arguments.structure)),
      files_(arguments.potential_input(), front),
      elements_(files_.element_names()) {
  setup::Names names = elements_;
  setup::respell(names, elements_);
  masses_ = setup::masses_of(files_.potential(names));
  for (const std::string& item : arguments.reading.types)
    if (item.find('=') != std::string::npos) idle_pairs_.insert(item);
}

StructureOptions FrameSource::options_for(const Structure& frame) {
  StructureOptions options = arguments_.reading;
  options.types.clear();
  for (const std::string& item : arguments_.reading.types) {
    const std::size_t mark = item.find('=');
    const auto is_renamed = [&](const std::string& name) {
      return setup::usual_spelling(name, elements_) == setup::usual_spelling(item.substr(0, mark), elements_);
    };
    if (mark != std::string::npos && std::none_of(frame.type_names.begin(), frame.type_names.end(), is_renamed))
      continue;
    options.types.push_back(item);
    idle_pairs_.erase(item);
  }
  return options;
}

void FrameSource::refuse_idle_pairs() const {
  if (!idle_pairs_.empty())
    detail::fail(arguments_.structure, ": --types has ", *idle_pairs_.begin(), ", but no frame has that species");
}

/// A frame alone counts its numeric species from 0 only if it has a 0. In a list that would give a number two meanings.
void FrameSource::refuse_other_numbering(const setup::StructureFile& file) {
  const std::vector<std::int64_t>& numbers = file.species_numbers;
  if (numbers.empty()) return;
  const bool has_zero = std::count(numbers.begin(), numbers.end(), 0) > 0;
  if (!counts_from_zero_) counts_from_zero_ = has_zero;
  if (counts_from_zero_ != has_zero)
    detail::fail(file.path,
                 ": only some frames have the species 0, so the others may count their types from 0 or from 1; write "
                 "the elements' names in the file");
}

void FrameSource::settle(Frame& frame) {
  const setup::Front own{front.wording, [&](const std::string& warning) { frame.warnings.push_back(warning); }};
  setup::StructureFile file = stream_.parse(arguments_.reading, own);
  refuse_other_numbering(file);
  const StructureOptions options = options_for(file.structure);
  setup::StructureFile as_read = purpose_.writes_state ? file : setup::StructureFile();
  try {
    setup::settle_frame(
        file, elements_, [&](const setup::Names&) { return masses_; }, options, arguments_.masses, purpose_, own);
    replicated_size(file.structure, arguments_.replicate);
    frame.structure = std::move(file.structure);
  } catch (const Error&) {
    if (purpose_.writes_state) frame.structure = remains_of(std::move(as_read), options, purpose_);
    throw;
  }
}

std::optional<Frame> FrameSource::next() {
  if (!stream_.next()) return {};
  Frame frame;
  frame.number = count_++;
  try {
    settle(frame);
  } catch (const Error& error) {
    frame.error = detail::cause_of(error);
  }
  return frame;
}

}  // namespace potentia::cli
