# The device library's own bitcode, made into a shared library that the tests open beside the
# host's libraries. What needs a device, or the compiler's lowering, is tested in test/library.
get_target_property(modules cxo_device_library CXO_MODULES)
list(FILTER modules INCLUDE REGEX "/(builtins|cxx|libc|math)/[^/]*$")
list(FILTER modules EXCLUDE REGEX "/Statics[^/]*$")
set(library "${CMAKE_CURRENT_BINARY_DIR}/device.so")
add_custom_command(OUTPUT "${library}"
  COMMAND "${CXO_LLVM_PREFIX}/bin/clang++" -shared -fPIC -nostdlib -Wl,-Bsymbolic ${modules}
    -o "${library}"
  DEPENDS cxo_device_library "${CXO_LIBRARY_DIR}/device.bc"
  COMMENT "Building the device library for the host"
  VERBATIM)
add_custom_target(device_for_host DEPENDS "${library}")

cxo_add_unit_tests(device ${CMAKE_DL_LIBS})
add_dependencies(device_tests device_for_host)
set_target_properties(device_tests PROPERTIES ENABLE_EXPORTS ON)
target_compile_definitions(device_tests PRIVATE "CXO_DEVICE_FOR_HOST=\"${library}\"")
target_compile_options(device_tests PRIVATE -O0 -fno-builtin -ffp-contract=off)
