#include "reference.hpp"

#include <support/reference.hpp>

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

namespace potentia::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

std::string contents(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) detail::fail("cannot read ", path);
  std::ostringstream text;
  text << in.rdbuf();
  return text.str();
}

template <class T>
std::vector<T> leaves(const Json& node) {
  if (node.is_primitive()) return {node.get<T>()};
  std::vector<T> all;
  for (const Json& child : node)
    for (const T& leaf : leaves<T>(child)) all.push_back(leaf);
  return all;
}

template <class T>
Values decode(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return {values.begin(), values.end()};
}

Values per_row(const Values& values, std::size_t width, double (*fold)(double, double)) {
  Values result;
  for (std::size_t begin = 0; begin < values.size(); begin += width) {
    double size = 0;
    for (std::size_t i = 0; i < width; ++i) size = fold(size, values[begin + i]);
    result.insert(result.end(), width, size);
  }
  return result;
}

}  // namespace

Npy read_npy(const std::string& path) {
  const std::string bytes = contents(path);
  const std::size_t end = bytes.find('\n', 10) + 1;
  const std::string header = bytes.substr(0, end);
  if (header.find("'fortran_order': False") == std::string::npos) detail::fail(path, " is not in C order");
  Npy array;
  std::istringstream shape(header.substr(header.find("'shape': (") + 10));
  for (std::size_t extent = 0; shape >> extent; shape.ignore()) array.shape.push_back(extent);
  const std::string_view data = std::string_view(bytes).substr(end);
  const auto is = [&](const char* type) { return header.find(type) != std::string::npos; };
  array.values = is("<i4") ? decode<std::int32_t>(data) : is("<i8") ? decode<std::int64_t>(data) : decode<double>(data);
  return array;
}

Case::Case(const std::string& module, const std::string& name, const std::string& description)
    : folder_(support::reference_folder() + "/" + module + "/" + name), json_(contents(path(description))) {}

bool Case::has(const std::string& file) const { return fs::exists(path(file)); }

Values Case::numbers(const std::string& key) const {
  return leaves<double>(Json::parse(json_).at(Json::json_pointer(key)));
}

std::vector<std::string> Case::words(const std::string& key) const {
  return leaves<std::string>(Json::parse(json_).at(Json::json_pointer(key)));
}

Vec3 Case::vector(const std::string& key) const {
  const Values v = numbers(key);
  return {v.at(0), v.at(1), v.at(2)};
}

Mat3 Case::matrix(const std::string& key) const { return {vector(key + "/0"), vector(key + "/1"), vector(key + "/2")}; }

EamPotential Case::potential() const {
  std::vector<std::string> paths = words("/potential");
  for (std::string& name : paths) name = path("../potentials/").append(name);
  return read_eam(paths, style());
}

EamStyle Case::style() const {
  const std::map<std::string, EamStyle> styles{{"eam", EamStyle::funcfl},
                                               {"eam/alloy", EamStyle::setfl},
                                               {"eam/fs", EamStyle::finnis_sinclair},
                                               {"adp", EamStyle::adp}};
  return styles.at(words("/style")[0]);
}

bool has_reference() {
  return std::getenv("POTENTIA_REQUIRE_REFERENCE") != nullptr || fs::is_directory(support::reference_folder());
}

std::string pseudopotential_folder() {
  const char* given = std::getenv("ESPRESSO_PSEUDO");
  return given != nullptr ? given : "/usr/share/espresso/pseudo";
}

bool has_pseudopotentials() {
  return fs::exists(pseudopotential_folder() + "/Si_r.upf") || std::getenv("POTENTIA_REQUIRE_REFERENCE") != nullptr;
}

void for_each_case(const std::string& module, const std::function<void(const Case&)>& check) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(support::reference_folder() + "/" + module))
    if (fs::exists(entry.path() / "case.json")) names.insert(entry.path().filename());
  EXPECT_FALSE(names.empty());
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    check(Case(module, name));
  }
}

double largest(const Values& values) { return values.empty() ? 0 : row_maxima(values, values.size())[0]; }

testing::AssertionResult within(const Values& found, const Values& expected, double tolerance) {
  return within(found, expected, tolerance, Values(expected.size(), 1.0));
}

testing::AssertionResult within(const Values& found, const Values& expected, double factor, const Values& scale) {
  if (found.size() != expected.size() || scale.size() != expected.size())
    return testing::AssertionFailure() << found.size() << " values, expected " << expected.size();
  for (std::size_t i = 0; i < found.size(); ++i)
    if (!(std::abs(found[i] - expected[i]) <= factor * std::abs(scale[i])))
      return testing::AssertionFailure() << "value " << i << " is " << found[i] << ", expected " << expected[i]
                                         << ": off by " << found[i] - expected[i] << ", allowed "
                                         << factor * std::abs(scale[i]);
  return testing::AssertionSuccess();
}

Values row_norms(const Values& values, std::size_t width) {
  return per_row(values, width, [](double a, double b) { return std::hypot(a, b); });
}

Values row_maxima(const Values& values, std::size_t width) {
  return per_row(values, width, [](double a, double b) { return std::max(a, std::abs(b)); });
}

testing::AssertionResult refuses(const std::function<void()>& call, const std::string& part) {
  try {
    call();
  } catch (const Error& error) {
    if (std::string(error.what()).find(part) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

testing::AssertionResult WarningLog::has_only(const std::string& part) const {
  if (part.empty() ? lines.empty() : lines.size() == 1 && lines[0].find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the warnings are: " << detail::joined(lines);
}

ScratchFile::ScratchFile(const std::string& text) : path_(fs::temp_directory_path() / "potentia-XXXXXX") {
  close(mkstemp(path_.data()));
  std::ofstream(path_, std::ios::binary) << text;
}

ScratchFile::~ScratchFile() { unlink(path_.c_str()); }

std::vector<std::string> untidy_copies(const std::string& text) {
  return {text,
          replaced(text, "\n", "\r\n"),
          replaced(text, "\n", "\r"),
          "\xEF\xBB\xBF" + text,
          replaced(text, " ", "\t"),
          text + "\n \n",
          text.substr(0, text.size() - 1)};
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace potentia::test
