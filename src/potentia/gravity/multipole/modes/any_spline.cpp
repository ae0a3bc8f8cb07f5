#include <potentia/gravity/multipole/descent.hpp>

namespace potentia::detail::gravity {

#define POTENTIA_ANY_SPLINE(Exec) POTENTIA_DESCENT(Exec, AnySpline);
POTENTIA_FOR_EACH_SPACE(POTENTIA_ANY_SPLINE)

}  // namespace potentia::detail::gravity
