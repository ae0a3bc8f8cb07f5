#pragma once

#include <cstdint>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace potentia {

/// Thrown for bad arguments and bad files. The message is one line that names the place and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

template <class... Parts>
std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(concatenate(parts...));
}

class OutOfMemory : public Error {
 public:
  using Error::Error;
};

[[noreturn]] inline void fail_to_allocate(bool on_host, const char* what, double bytes) {
  throw OutOfMemory(
      concatenate("out of ", on_host ? "host" : "device", " memory: ", what, " needs ", 1e-9 * bytes, " GB"));
}

/// An error about one atom, which a caller that has renumbered the atoms can restate.
class AtomError : public Error {
 public:
  AtomError(const std::string& before, std::int64_t atom, const std::string& after)
      : Error(concatenate(before, atom, after)), atom_(atom), begin_(before.size()), rest_(after.size()) {}

  std::int64_t atom() const { return atom_; }
  AtomError renumbered(std::int64_t atom) const {
    const std::string message = what();
    return {message.substr(0, begin_), atom, message.substr(message.size() - rest_)};
  }

 private:
  std::int64_t atom_;
  std::size_t begin_, rest_;
};

/// The message without the name of the function that threw it, for a caller with a better place to name.
inline std::string cause_of(const std::exception& error) {
  const std::string message = error.what();
  const std::size_t end = message.find(": ");
  return message.rfind("potentia::", 0) == 0 && end != std::string::npos ? message.substr(end + 2) : message;
}

/// "a, b, c", for messages.
template <class Words>
std::string joined(const Words& words) {
  std::string text;
  for (const auto& word : words) text += concatenate(text.empty() ? "" : ", ", word);
  return text;
}

}  // namespace detail
}  // namespace potentia
