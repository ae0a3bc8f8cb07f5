// Handles, statuses and small arguments.
#pragma once

#include <c/potentia.h>

#include <potentia/core/cell.hpp>
#include <potentia/gravity.hpp>
#include <runtime/arguments.hpp>

#include <cstring>

namespace potentia::c {

using detail::fail;
using runtime::Arguments;
using runtime::Exec;
using runtime::Index;
using runtime::queue;
using runtime::Resource;
using runtime::Staging;

/// Keeps the message of the exception that is being handled, and returns its status.
int report(const char* function) noexcept;

/// No exception passes.
template <class Work>
int guard(const char* function, const Work& work) noexcept {
  try {
    runtime::call(work);
    return POTENTIA_OK;
  } catch (...) {
    return report(function);
  }
}

template <class T>
T& required(const char* name, T* pointer) {
  if (pointer == nullptr) fail(name, " is null");
  return *pointer;
}

/// Stores a handle to the object that make() returns, or null.
template <class Handle, class Make>
int create(const char* function, Handle** handle, const Make& make) noexcept {
  if (handle != nullptr) *handle = nullptr;
  return guard(function, [&] {
    Handle*& result = required("the place for the handle", handle);
    result = reinterpret_cast<Handle*>(runtime::keep(make()));  // NOLINT(performance-no-int-to-ptr)
  });
}

template <class Object>
Object& object_of(const void* handle) {
  auto* const object = dynamic_cast<Object*>(runtime::find(reinterpret_cast<runtime::Token>(handle)));
  if (object == nullptr) fail("the handle is null, destroyed or of another kind");
  return *object;
}

/// Runs work(object, arguments), and completes the arguments.
template <class Object, class Work>
int use(const char* function, const void* handle, const Work& work) noexcept {
  return guard(function, [&] {
    auto& object = object_of<Object>(handle);
    Arguments arguments(object.staging);
    work(object, arguments);
    arguments.finish();
  });
}

inline Vec3 vector_of(const char* name, const double* v) { return {required(name, v), v[1], v[2]}; }
inline Mat3 matrix_of(const char* name, const double* m) {
  return {vector_of(name, m), vector_of(name, m + 3), vector_of(name, m + 6)};
}

/// From host or device memory. A Row is one or more Scalars.
template <class Row, class Scalar>
std::vector<Row> values_on_host(const char* name, const Scalar* data, Index count) {
  constexpr auto width = static_cast<Index>(sizeof(Row) / sizeof(Scalar));  // NOLINT(bugprone-sizeof-expression)
  const auto bytes = static_cast<std::size_t>(runtime::checked_size(name, data, {count, width})) * sizeof(Scalar);
  std::vector<Row> values(count);
  if (bytes == 0) return values;
  if (!runtime::is_within_reach(data)) {
    std::memcpy(values.data(), data, bytes);
  } else {
    detail::copy_bytes<Kokkos::HostSpace, Exec::memory_space>(queue(), values.data(), data, bytes);
    detail::wait_for(queue());
  }
  return values;
}

/// To the host, unless the pointer is null.
template <class Value, class Place>
void give(const Value& value, Place* to) {
  if (to != nullptr) *to = value;
}

/// A null string is an empty one.
std::vector<std::string> strings_of(const char* name, int count, const char* const* strings);
bool is_reduced(int precision);
GravityOptions gravity_options(double G, double softening, int precision, int method, double tolerance,
                               int kernel = POTENTIA_KERNEL_PLUMMER);

}  // namespace potentia::c
