#include <potentia/gravity/multipole/descent.hpp>

namespace potentia::detail::gravity {

#define POTENTIA_OWN_PLUMMER(Exec) POTENTIA_DESCENT(Exec, OwnPlummer);
POTENTIA_FOR_EACH_SPACE(POTENTIA_OWN_PLUMMER)

}  // namespace potentia::detail::gravity
