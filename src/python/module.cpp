// The extension, and its calls that keep no state.
#include <python/binding.hpp>

#include <potentia/field.hpp>
#include <potentia/grid.hpp>
#include <potentia/radial.hpp>

namespace potentia::python {
namespace {

using namespace nb::literals;

/// Whether the arrays' ranges of memory meet. An array meets itself only with `counts_same`.
bool overlap(const Input& a, const Input& b, bool counts_same) {
  if (a.size() == 0 || b.size() == 0) return false;
  const auto end = [](const Input& array) {
    Index last = 0;
    for (std::size_t d = 0; d < array.ndim(); ++d) last += static_cast<Index>(array.shape(d) - 1) * array.stride(d);
    return static_cast<const char*>(array.data()) + (last + 1) * array.itemsize();
  };
  const bool same = a.data() == b.data() && a.ndim() == b.ndim() &&
                    std::equal(a.stride_ptr(), a.stride_ptr() + a.ndim(), b.stride_ptr());
  return (counts_same || !same) && a.data() < end(b) && b.data() < end(a);
}

template <class T, class Exec>
bool add_field_as(const Exec& exec, const Output& out, const Input& psi, const LinearField& field) {
  if (!holds<T>(out)) return false;
  if (out.ndim() == 3)
    add_linear_field(exec, view<T***>("out", out), view<const T***>("psi", psi), field);
  else
    add_linear_field(exec, view<T****>("out", out), view<const T****>("psi", psi), field);
  return true;
}

void add_field(const Output& out, const Input& psi, const Vec3& strength, const Mat3& grid_vectors,
               const std::array<Index, 3>& begin, const Vec3& origin) {
  const LinearField field{strength, grid_vectors, begin, origin};
  call_beside(out, [&](const auto& exec) {
    if (!add_field_as<double>(exec, out, psi, field) && !add_field_as<Complex>(exec, out, psi, field) &&
        !add_field_as<float>(exec, out, psi, field) && !add_field_as<Kokkos::complex<float>>(exec, out, psi, field))
      detail::fail("out must be float32, float64, complex64 or complex128");
  });
}

/// Runs work(exec, grid) where x lives.
template <class Work>
void call_on_grid(const Input& x, const Work& work) {
  call_beside(x, [&](const auto& exec) { work(exec, RadialGrid(exec, view<const double*>("x", x))); });
}

// Plans are destroyed only once their work is done.
void spline(const Input& x, const Input& values, const Output& coefficients) {
  call_on_grid(x, [&](const auto& exec, const auto& grid) {
    grid.spline(exec, view<const double**>("values", values), view<double***>("coefficients", coefficients));
    detail::wait_for(exec);
  });
}

void spline_values(const Input& x, const Input& coefficients, const Input& r, int derivative, const Output& result) {
  call_on_grid(x, [&](const auto& exec, const auto& grid) {
    grid.evaluate(exec, view<const double***>("coefficients", coefficients), view<const double*>("r", r),
                  view<double**>("result", result), derivative);
    detail::wait_for(exec);
  });
}

void inner_products(const Input& x, const Input& f, const Input& g, const std::optional<Input>& pairs, int power,
                    const Output& result) {
  call_on_grid(x, [&](const auto& exec, const auto& grid) {
    const auto first = view<const double***>("f", f), second = view<const double***>("g", g);
    auto plan =
        pairs ? InnerProducts(exec, grid, view<const int**>("pairs", *pairs), power) : InnerProducts(exec, grid, power);
    if (pairs)
      plan.listed(exec, first, second, view<double*>("result", result));
    else
      plan.all(exec, first, second, view<double**>("result", result));
    detail::wait_for(exec);
  });
}

void potential_integrals(const Input& x, const Input& u, const Input& v, const Input& triples, int power,
                         const Output& result) {
  call_on_grid(x, [&](const auto& exec, const auto& grid) {
    PotentialIntegrals plan(exec, grid, view<const int**>("triples", triples), power);
    plan.compute(exec, view<const double****>("u", u), view<const double****>("v", v),
                 view<double**>("result", result));
    detail::wait_for(exec);
  });
}

/// With rab, the quadrature is Quantum ESPRESSO's.
void bessel_transform(const Input& r, const std::optional<Input>& rab, int power, int l, bool derivative,
                      const Input& f, const Input& q, const Output& result) {
  call_beside(r, [&](const auto& exec) {
    const auto mesh = view<const double*>("r", r);
    auto transform = rab ? BesselTransform(exec, mesh, power, Quadrature::qe, view<const double*>("rab", *rab))
                         : BesselTransform(exec, mesh, power);
    const auto run = derivative ? &decltype(transform)::derivatives : &decltype(transform)::values;
    (transform.*run)(exec, l, view<const double**>("f", f), view<const double*>("q", q),
                     view<double**>("result", result));
    detail::wait_for(exec);
  });
}

void translate(const std::exception_ptr& thrown, void* error_types) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const bool is_memory = dynamic_cast<const detail::OutOfMemory*>(&error) != nullptr;
    const bool is_convergence = dynamic_cast<const ConvergenceError*>(&error) != nullptr;
    PyObject* const type = static_cast<PyObject**>(error_types)[is_convergence ? 1 : 0];
    const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(detail::cause_of(error).c_str()));
    PyErr_SetObject(is_memory ? PyExc_MemoryError : type, message.ptr());
  }
}

std::string argument_as_typed(std::string_view name, std::string_view value) {
  if (value.empty() || name == "masses") return std::string(name);
  const bool is_literal = value == "true" || value == "0";
  return is_literal ? detail::concatenate(name, '=', value == "true" ? "True" : value)
                    : detail::concatenate(name, "='", value, '\'');
}

void warn_caller(const std::string& message) {
  const nb::gil_scoped_acquire held;
  nb::module_::import_("potentia._kinds").attr("warn_caller")(nb::steal(PyUnicode_DecodeFSDefault(message.c_str())));
}

}  // namespace

const setup::Front front{argument_as_typed, warn_caller};

void bind_kernels(nb::module_& m) {
  PyObject* const error =
      PyErr_NewExceptionWithDoc("potentia.Error", "A bad argument or file.", PyExc_ValueError, nullptr);
  m.attr("Error") = nb::handle(error);
  PyObject* const convergence_error = PyErr_NewExceptionWithDoc(
      "potentia.ConvergenceError",
      "A relaxation or a solve did not converge. A relaxation's `result` is as far as it came.",
      nb::make_tuple(nb::handle(error), nb::handle(PyExc_RuntimeError)).ptr(), nullptr);
  m.attr("ConvergenceError") = nb::handle(convergence_error);
  static PyObject* error_types[] = {error, convergence_error};
  nb::register_exception_translator(translate, static_cast<void*>(error_types));
  m.attr("version") = POTENTIA_VERSION;
  m.attr("backend") = runtime::Exec::name();
  m.attr("has_gpu") = !detail::on_host<runtime::Exec>;
  m.def("overlap", overlap, "a"_a, "b"_a, "counts_same"_a = false);
  m.def("is_qe", [](const std::string& quadrature) { return setup::quadratures.at(quadrature) == Quadrature::qe; });
  m.def("add_linear_field", add_field);
  m.def("spline", spline);
  m.def("evaluate_spline", spline_values);
  m.def("inner_products", inner_products, "x"_a, "f"_a, "g"_a, "pairs"_a.none(), "power"_a, "result"_a);
  m.def("potential_integrals", potential_integrals);
  m.def("bessel_transform", bessel_transform, "r"_a, "rab"_a.none(), "power"_a, "l"_a, "derivative"_a, "f"_a, "q"_a,
        "result"_a);
}

}  // namespace potentia::python

NB_MODULE(_native, m) {
  potentia::python::bind_kernels(m);
  potentia::python::bind_pseudopotential(m);
  potentia::python::bind_projectors(m);
  potentia::python::bind_augmentation(m);
  potentia::python::bind_atoms(m);
  potentia::python::bind_potentials(m);
  potentia::python::bind_forces(m);
  potentia::python::bind_md(m);
  potentia::python::bind_batches(m);
  potentia::python::bind_gravity(m);
  potentia::python::bind_resident(m);
  potentia::python::bind_grid(m);
  potentia::python::bind_nbody(m);
  potentia::python::bind_particle_files(m);
  potentia::python::bind_rebound(m);
}
