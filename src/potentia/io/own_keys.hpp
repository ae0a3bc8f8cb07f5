// The keys that format 3 adds to a state. docs/files.md describes them, and the formats before.
#pragma once

#include <potentia/io/xyz_names.hpp>

namespace potentia::detail::io {

inline constexpr int state_format = 3;

/// The structure's keys, and after them the format and the continuation.
std::vector<std::string> keys_to_write(const Structure& structure, const std::optional<Continuation>& continuation);
/// The key in which the command keeps the settings of its run.
inline std::string run_key(std::string_view settings) { return "potentia_run=" + in_quotes(settings); }

/// Takes those keys. `is_state` says that the items are those of a file that Potentia wrote. If they then name no
/// format, the run goes on with the noise of formats 1 and 2. `where` starts a message.
void take_own_keys(const std::string& where, CommentItems& items, bool is_state, StructureFile& result);

/// The value of the key potentia_continuation, as in "thermostatted:9e3779b97f4a7c15:-0.25".
std::string continuation_text(const Continuation& continuation);
std::optional<Continuation> to_continuation(std::string_view text);

}  // namespace potentia::detail::io
