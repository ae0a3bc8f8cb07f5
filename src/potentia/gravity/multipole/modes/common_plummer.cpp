#include <potentia/gravity/multipole/descent.hpp>

namespace potentia::detail::gravity {

#define POTENTIA_COMMON_PLUMMER(Exec) POTENTIA_DESCENT(Exec, CommonPlummer);
POTENTIA_FOR_EACH_SPACE(POTENTIA_COMMON_PLUMMER)

}  // namespace potentia::detail::gravity
