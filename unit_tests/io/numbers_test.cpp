// The one conversion that every text reader uses. It must not depend on the standard library or the locale.
#include <potentia/io/text.hpp>

#include <clocale>
#include <cmath>
#include <limits>

#include "reference.hpp"

namespace potentia::test {
namespace {

std::optional<double> decimal(std::string_view word) { return detail::io::to_number(word, detail::io::Notation::c); }

TEST(Numbers, AreRoundedToTheNearestDouble) {
  EXPECT_EQ(decimal("0.1"), 0.1);
  EXPECT_EQ(decimal("+.5e1"), 5);
  EXPECT_EQ(decimal("9007199254740993"), 0x1p53);  // a tie goes to the even neighbour
  EXPECT_EQ(decimal("9007199254740993.000000000000000000000000000000000000000000000000000000000000001"), 0x1p53 + 2);
  EXPECT_EQ(decimal("5e-324"), std::numeric_limits<double>::denorm_min());
  EXPECT_EQ(decimal("1e-999"), 0);
  EXPECT_EQ(decimal("-1e999"), -INFINITY);
  EXPECT_EQ(decimal("1e99999999999999999999"), INFINITY);
  EXPECT_TRUE(std::signbit(decimal("-1e-999").value_or(1)));
  EXPECT_EQ(decimal(std::string_view("1.25", 3)), 1.2);
}

TEST(Numbers, MayBeInfiniteOrNaNByName) {
  EXPECT_EQ(decimal("+Infinity"), INFINITY);
  EXPECT_EQ(decimal("-inf"), -INFINITY);
  for (const std::string_view word : {"NaN", "+nan", "-nan(ind)"}) EXPECT_TRUE(std::isnan(decimal(word).value_or(0)));
}

TEST(Numbers, MayHaveFortransExponents) {
  const auto fortran = [](std::string_view word) { return detail::io::to_number(word, detail::io::Notation::fortran); };
  EXPECT_EQ(fortran("+1.5D+2"), 150);
  EXPECT_EQ(fortran("-1.d-3"), -1e-3);
  EXPECT_EQ(fortran("1.0-100"), 1e-100);
  EXPECT_EQ(fortran("1D999"), INFINITY);
  for (const std::string_view word : {"1d", "1-10", "1d2d3", "+-1d2"}) EXPECT_EQ(fortran(word), std::nullopt) << word;
}

TEST(Numbers, AreWholeDecimalWords) {
  using namespace std::string_view_literals;
  for (const std::string_view word :
       {""sv, "+"sv, "."sv, "+-1"sv, "++1"sv, " 1"sv, "1 "sv, "1e"sv, "1,5"sv, "0x10"sv, "-0X1p3"sv, "1\0"sv, "1d3"sv})
    EXPECT_EQ(decimal(word), std::nullopt) << word;
}

TEST(Numbers, KeepTheirPointWhereTheHostProgramHasADecimalComma) {
  const std::string before = std::setlocale(LC_NUMERIC, nullptr);
  const char* folder = std::getenv("POTENTIA_COMMA_LOCALES");
  if (folder != nullptr) setenv("LOCPATH", folder, 1);
  if (std::setlocale(LC_NUMERIC, "de_DE.UTF-8") == nullptr && folder == nullptr)
    GTEST_SKIP() << "the locale de_DE.UTF-8 is not installed; set POTENTIA_COMMA_LOCALES to a folder that has it";
  ASSERT_STREQ(std::localeconv()->decimal_point, ",");
  EXPECT_EQ(decimal("1.5"), 1.5);
  EXPECT_EQ(decimal("1,5"), std::nullopt);
  std::setlocale(LC_NUMERIC, before.c_str());
}

}  // namespace
}  // namespace potentia::test
