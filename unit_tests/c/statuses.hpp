// Checks of what the C functions return.
#pragma once

#include <c/potentia.h>

#include <gtest/gtest.h>

#define EXPECT_OK(call) EXPECT_EQ(call, POTENTIA_OK) << potentia_message()

namespace potentia::test {

inline testing::AssertionResult is_refused(int status, const std::string& part, int expected = POTENTIA_BAD_INPUT) {
  if (status == expected && std::string(potentia_message()).find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << ", " << potentia_message();
}

}  // namespace potentia::test
