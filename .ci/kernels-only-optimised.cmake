# For CMAKE_PROJECT_INCLUDE. Only the kernels and their tests must be fast, and the rest compiles far sooner at -O0.
set(optimised field grid gravity nbody md eam meam radial projectors support tests)
list(TRANSFORM optimised PREPEND potentia_)
list(JOIN optimised "$<SEMICOLON>" optimised)
add_compile_options($<$<NOT:$<IN_LIST:$<TARGET_PROPERTY:NAME>,${optimised}>>:-O0>)
