#include <c/boundary.hpp>

#include <potentia/field.hpp>

using namespace potentia;
using namespace potentia::c;

namespace {

struct FieldWorkspace : Resource {
  Staging staging;
};

template <class T>
void add_field(Index bands, const Index* shape, const Index* storage, void* out, const void* psi,
               const LinearField& field) {
  Arguments arguments(runtime::workspace<FieldWorkspace>().staging);
  const auto active = [&](const auto& view) {
    using Range = Kokkos::pair<Index, Index>;
    return Kokkos::subview(view, Kokkos::ALL, Range(0, shape[0]), Range(0, shape[1]), Range(0, shape[2]));
  };
  const auto to = arguments.update("out", static_cast<T*>(out), bands, storage[0], storage[1], storage[2]);
  const auto from = arguments.in("psi", static_cast<const T*>(psi), bands, storage[0], storage[1], storage[2]);
  add_linear_field(queue(), active(to), active(from), field);
  arguments.finish();
}

}  // namespace

int potentia_add_linear_field(int type, int64_t bands, const int64_t shape[3], const int64_t storage[3], void* out,
                              const void* psi, const double strength[3], const double grid_vectors[9],
                              const int64_t begin[3], const double origin[3]) {
  return guard(__func__, [&] {
    required("shape", shape);
    if (storage == nullptr) storage = shape;
    LinearField field{vector_of("strength", strength), matrix_of("grid_vectors", grid_vectors)};
    if (origin != nullptr) field.origin = vector_of("origin", origin);
    for (int c = 0; c < 3; ++c) {
      if (shape[c] < 0 || shape[c] > storage[c]) fail("shape[", c, "] is ", shape[c], ", expected 0 to ", storage[c]);
      if (begin != nullptr) field.begin[c] = begin[c];
    }
    using Add = decltype(&add_field<float>);
    const Add by_type[] = {add_field<float>, add_field<double>, add_field<Kokkos::complex<float>>,
                           add_field<Kokkos::complex<double>>};
    if (type < POTENTIA_FLOAT || type > POTENTIA_COMPLEX_DOUBLE) fail("the type is ", type, ", expected 0 to 3");
    by_type[type](bands, shape, storage, out, psi, field);
  });
}
