// Potentia as REBOUND's gravity. REBOUND's package is made with ctypes, so its objects come as addresses.
#include <python/binding.hpp>

#include <rebound/attachment.hpp>

namespace potentia::python {
namespace {

template <class Pointer = void*>
Pointer pointer_at(std::uintptr_t address) {
  return reinterpret_cast<Pointer>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

void bind_rebound(nb::module_& m) {
  using Address = std::uintptr_t;
  m.def("rebound_attach", [](Address simulation, const std::string& version, std::size_t size, Address report_error,
                             const GravityOptions& options) {
    const rebound::Library library{version, size, pointer_at<rebound::ReportError>(report_error)};
    call([&] { rebound::attach(pointer_at(simulation), library, options); });
  });
  m.def("rebound_attach_like",
        [](Address copy, Address original) { rebound::attach_like(pointer_at(copy), pointer_at(original)); });
  m.def("rebound_detach", [](Address simulation) { rebound::detach(pointer_at(simulation)); });
  m.def("rebound_guard",
        [](Address simulation, bool will_step) { return rebound::guard(pointer_at(simulation), will_step); });
  m.def("rebound_end_guard", [](Address simulation) { rebound::end_guard(pointer_at(simulation)); });
}

}  // namespace potentia::python
