// .npy files that are put together byte by byte, most of them damaged. The Python tests read those that NumPy saves.
#include "reference.hpp"

namespace potentia::test {
namespace {

using namespace std::string_literals;

std::string npy_bytes(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size() + 1) + '\0' + header + '\n' + data;
}

const std::string npy_matrix = "{'descr': '|i1', 'fortran_order': False, 'shape': (2, 4), }";
const std::string npy_values = "\1\2\3\4\5\6\7\xff";

ParticleTable read_npy_bytes(const std::string& bytes) { return read_particles(ScratchFile(bytes).path()); }

TEST(NpyFiles, TakeEitherOrderAndTheHeadersOfOtherWriters) {
  const ParticleTable by_rows = read_npy_bytes(npy_bytes(npy_matrix, npy_values));
  EXPECT_EQ(by_rows.format, ParticleFormat::npy);
  EXPECT_EQ(by_rows.masses, (Values{1, 5}));
  EXPECT_EQ(flat(by_rows.positions), (Values{2, 3, 4, 6, 7, -1}));
  const ParticleTable by_columns =
      read_npy_bytes(npy_bytes(R"({"shape":(2L,4L),"fortran_order":True,"descr":"|u1"})", npy_values));
  EXPECT_EQ(by_columns.masses, (Values{1, 2}));
  EXPECT_EQ(flat(by_columns.positions), (Values{3, 5, 7, 4, 6, 255}));
}

TEST(NpyFiles, OtherWidthsNeedTheirColumnsNamed) {
  const ScratchFile wide(npy_bytes(replaced(npy_matrix, "(2, 4)", "(1, 8)"), npy_values));
  EXPECT_TRUE(refuses([&] { read_particles(wide.path()); }, "the rows have 8 values, and nothing names them"));
  const ParticleTable table = read_particles(wide.path(), {}, {}, {"id,eps,m,x,y,z,..."});
  EXPECT_EQ((Values{table.softenings.at(0), table.masses.at(0), table.positions.at(0)[2]}), (Values{2, 3, 6}));
}

TEST(NpyFiles, TakeRecordsWithMixedByteOrders) {
  const ParticleTable table = read_npy_bytes(
      npy_bytes("{'descr': [('pos', '|i1', (3,)), ('', '|V1'), ('m', '>f4'), ('eps', '<f4')], 'fortran_order': False, "
                "'shape': (1,), }",
                "\1\2\3?\x3f\xc0\0\0\0\0\0\x3f"s));
  EXPECT_EQ(flat(table.positions), (Values{1, 2, 3}));
  EXPECT_EQ(table.masses, Values{1.5});
  EXPECT_EQ(table.softenings, Values{0.5});
}

TEST(NpyFiles, DamageIsRefusedWithItsCause) {
  const std::string whole = npy_bytes(npy_matrix, npy_values);
  const auto changed = [](const char* from, const std::string& to) {
    return npy_bytes(replaced(npy_matrix, from, to), npy_values);
  };
  const std::pair<std::string, const char*> damaged[] = {
      {whole.substr(0, 7), "ends within its .npy header"},
      {whole.substr(0, 30), "ends within its .npy header"},
      {whole.substr(0, whole.size() - 1), "has 7 bytes of data, but its header describes 8"},
      {whole + "\r\n", "has 10 bytes of data"},
      {whole + whole, "several arrays"},
      {replaced(whole, "NUMPY\1", "NUMPY\4"), "the .npy version is 4"},
      {"\x93NUMPY\2\0\0\0\0\1"s, "expected at most 1048576"},
      {changed("(2, 4)", "(2000000000, 4)"), "its header describes 8000000000"},
      {changed("(2, 4)", "(4611686018427387906, 4)"), "more than 2^44 bytes"},
      {changed("(2, 4)", "(-2, -4)"), "header is damaged"},
      {changed("(2, 4)", std::string(50, '(')), "header is damaged"},
      {changed("'shape'", "'size'"), "header is damaged"},
      {changed("False", "0"), "header is damaged"},
      {changed("'|i1'", "'int8'"), "header is damaged"},
      {changed("'|i1'", "[('m',)]"), "header is damaged"},
      {changed(", }", ", '"), "header is damaged"},
      {"\x89HDF\r\n\x1a\n\0"s, "HDF5"}};
  for (const auto& file : damaged) EXPECT_TRUE(refuses([&] { read_npy_bytes(file.first); }, file.second));
  const ScratchFile text("1 0 0 0 0 0 0\n");
  EXPECT_TRUE(refuses([&] { read_particles(text.path(), ParticleFormat::npy); }, "does not start as a .npy file"));
}

}  // namespace
}  // namespace potentia::test
