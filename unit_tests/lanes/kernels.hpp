// Put before a module's source file, this header has it compile its kernels for Lanes and for nothing else.
#pragma once

#include "space.hpp"

#undef POTENTIA_FOR_EACH_SPACE
#define POTENTIA_FOR_EACH_SPACE(M) M(potentia::test::Lanes)
