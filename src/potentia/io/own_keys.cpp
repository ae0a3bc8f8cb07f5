#include <potentia/io/own_keys.hpp>

#include <potentia/io/writing.hpp>

#include <algorithm>

namespace potentia::detail::io {
namespace {

constexpr std::array<std::string_view, 3> velocity_names = {"newtonian", "drawn", "thermostatted"};
constexpr std::string_view any_atoms = "any";

}  // namespace

std::string continuation_text(const Continuation& continuation) {
  const std::string fingerprint =
      continuation.fingerprint ? number_text(*continuation.fingerprint) : std::string(any_atoms);
  return concatenate(velocity_names.at(static_cast<int>(continuation.velocities)), ':',
                     hexadecimal(continuation.noise_key), ':', fingerprint);
}

std::optional<Continuation> to_continuation(std::string_view text) {
  const Words parts = split(text, ":");
  if (parts.size() != 3) return {};
  Continuation found;
  const auto* const name = std::find(velocity_names.begin(), velocity_names.end(), parts[0]);
  const char* const key_end = parts[1].data() + parts[1].size();
  const auto [end, error] = std::from_chars(parts[1].data(), key_end, found.noise_key, 16);
  found.fingerprint = to_number(parts[2], Notation::c);
  if (name == velocity_names.end() || error != std::errc{} || end != key_end) return {};
  found.velocities = static_cast<Continuation::Velocities>(name - velocity_names.begin());
  return found.fingerprint || parts[2] == any_atoms ? std::optional(found) : std::nullopt;
}

std::vector<std::string> keys_to_write(const Structure& structure, const std::optional<Continuation>& continuation) {
  std::vector<std::string> keys = structure.keys;
  keys.push_back(concatenate("potentia_format=", state_format));
  if (continuation) keys.push_back("potentia_continuation=" + continuation_text(*continuation));
  return keys;
}

void take_own_keys(const std::string& where, CommentItems& items, bool is_state, StructureFile& result) {
  const auto format = take_value(items, "potentia_format"), continuation = take_value(items, "potentia_continuation");
  result.run_settings = take_value(items, "potentia_run").value_or("");
  if (format && to_whole_number(*format) != state_format)
    fail(where, "potentia_format is ", quote(*format), ", but this release knows only the formats up to ",
         state_format);
  if (!continuation) {
    if (is_state && !format) result.structure.continuation = Continuation{};
    return;
  }
  result.structure.continuation = to_continuation(*continuation);
  if (!result.structure.continuation)
    result.clock_doubt = concatenate(where, "potentia_continuation is ", quote(*continuation), ", which is damaged");
}

}  // namespace potentia::detail::io
