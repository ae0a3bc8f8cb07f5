#include <c/boundary.hpp>

#include <potentia/grid.hpp>

#include <cstdio>

namespace potentia::c {
namespace {

thread_local char message[1024];

int keep_message(int status, const char* function, const char* cause) {
  std::snprintf(message, sizeof(message), "%s: %s", function, cause);
  return status;
}

}  // namespace

int report(const char* function) noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      const bool is_memory = dynamic_cast<const detail::OutOfMemory*>(&error) != nullptr;
      const bool is_convergence = dynamic_cast<const ConvergenceError*>(&error) != nullptr;
      const int status =
          is_memory ? POTENTIA_OUT_OF_MEMORY : (is_convergence ? POTENTIA_NOT_CONVERGED : POTENTIA_BAD_INPUT);
      return keep_message(status, function, detail::cause_of(error).c_str());
    }
  } catch (const std::bad_alloc&) {
    return keep_message(POTENTIA_OUT_OF_MEMORY, function, "out of host memory");
  } catch (const std::exception& error) {
    return keep_message(POTENTIA_FAILURE, function, error.what());
  } catch (...) {
    return keep_message(POTENTIA_FAILURE, function, "an unknown exception");
  }
}

std::vector<std::string> strings_of(const char* name, int count, const char* const* strings) {
  std::vector<std::string> result(runtime::checked_size(name, strings, {count}));
  for (int i = 0; i < count; ++i)
    if (strings[i] != nullptr) result[i] = strings[i];
  return result;
}

bool is_reduced(int precision) {
  if (precision != POTENTIA_PRECISION_DOUBLE && precision != POTENTIA_PRECISION_REDUCED)
    fail("the precision is ", precision, ", expected a POTENTIA_PRECISION_ constant");
  return precision == POTENTIA_PRECISION_REDUCED;
}

GravityOptions gravity_options(double G, double softening, int precision, int method, double tolerance, int kernel) {
  if (kernel != POTENTIA_KERNEL_PLUMMER && kernel != POTENTIA_KERNEL_SPLINE)
    fail("the kernel is ", kernel, ", expected a POTENTIA_KERNEL_ constant");
  if (method != POTENTIA_METHOD_DIRECT && method != POTENTIA_METHOD_FMM)
    fail("the method is ", method, ", expected a POTENTIA_METHOD_ constant");
  GravityOptions options{G, softening,
                         is_reduced(precision) ? GravityPrecision::fast : GravityPrecision::double_precision};
  if (kernel == POTENTIA_KERNEL_SPLINE) options.kernel = GravityKernel::spline;
  if (method == POTENTIA_METHOD_FMM) {
    options.method = GravityMethod::fmm;
    options.tolerance = tolerance;
  }
  return options;
}

}  // namespace potentia::c

using namespace potentia::c;

const char* potentia_message() { return message; }
const char* potentia_version() { return POTENTIA_VERSION; }
const char* potentia_backend() { return Exec::name(); }

int potentia_destroy(void* handle) {
  if (handle == nullptr || potentia::runtime::release(reinterpret_cast<potentia::runtime::Token>(handle)))
    return POTENTIA_OK;
  return keep_message(POTENTIA_BAD_INPUT, __func__, "this is no handle, or it is destroyed already");
}
