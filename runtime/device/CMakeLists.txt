# The device library: one bitcode file, from which the compiler links what a kernel leaves
# undefined. It is compiled for the host target and lowered with the user's code, so it is left
# unoptimised apart from a clean-up that makes it quicker to load.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(FILTER sources EXCLUDE REGEX "^host/")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS host/PrintTables.cpp)
try_run(status compiled SOURCES "${CMAKE_CURRENT_SOURCE_DIR}/host/PrintTables.cpp" NO_CACHE
  COMPILE_OUTPUT_VARIABLE log RUN_OUTPUT_VARIABLE tables)
if(NOT compiled OR NOT status EQUAL 0)
  message(FATAL_ERROR "cannot read the tables of the host's libstdc++:\n${log}")
endif()
file(CONFIGURE OUTPUT HostTables.h CONTENT "${tables}" @ONLY)

set(flags -D__CXO__ -U_FORTIFY_SOURCE -fPIC -fno-builtin -fno-stack-protector
  -ffp-contract=off -fno-exceptions -fno-strict-aliasing -Xclang -mno-constructor-aliases
  "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}"
  "-isystem${CMAKE_CURRENT_BINARY_DIR}")
set(llvm_bin "${CXO_LLVM_PREFIX}/bin")

set(modules)
foreach(source IN LISTS sources)
  set(module "${CMAKE_CURRENT_BINARY_DIR}/${source}.bc")
  cmake_path(GET module PARENT_PATH directory)
  file(MAKE_DIRECTORY "${directory}")
  # Without AVX, 256-bit vectors would be passed in memory, unlike an intrinsic's operands.
  set(isa)
  if(source MATCHES "^x86/Avx")
    set(isa -mavx)
  endif()
  set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS "${isa}")
  add_custom_command(OUTPUT "${module}"
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} "${llvm_bin}/clang++"
      -std=c++20 -O2 -Xclang -disable-llvm-passes -emit-llvm
      ${flags} ${isa} -Wall -Wextra $<$<BOOL:${CXO_WERROR}>:-Werror> -MD -MF "${module}.d"
      -c "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o "${module}"
    DEPENDS "${source}"
    DEPFILE "${module}.d"
    COMMENT "Building device bitcode ${source}"
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND modules "${module}")
endforeach()

set(carry "${CMAKE_CURRENT_BINARY_DIR}/x86/Carry.bc")
add_custom_command(OUTPUT "${carry}"
  COMMAND "${llvm_bin}/clang++" -emit-llvm -Wno-override-module
    -c "${CMAKE_CURRENT_SOURCE_DIR}/x86/Carry.ll" -o "${carry}"
  DEPENDS x86/Carry.ll
  COMMENT "Building device bitcode x86/Carry.ll"
  VERBATIM)
list(APPEND modules "${carry}")

set(linked "${CMAKE_CURRENT_BINARY_DIR}/linked.bc")
add_custom_command(OUTPUT "${CXO_LIBRARY_DIR}/device.bc"
  BYPRODUCTS "${linked}"
  COMMAND "${llvm_bin}/llvm-link" ${modules} -o "${linked}"
  COMMAND "${llvm_bin}/opt" "-passes=always-inline,function(sroa,early-cse)"
    -preserve-bc-uselistorder=false "${linked}"
    -o "${CXO_LIBRARY_DIR}/device.bc"
  DEPENDS ${modules}
  COMMENT "Linking the device library"
  VERBATIM)
add_custom_target(cxo_device_library ALL DEPENDS "${CXO_LIBRARY_DIR}/device.bc")
set_target_properties(cxo_device_library PROPERTIES CXO_MODULES "${modules}")

# Never built: it puts the sources in compile_commands.json, for clang-tidy and clangd.
add_library(cxo_device_sources OBJECT EXCLUDE_FROM_ALL ${sources} host/PrintTables.cpp)
target_compile_options(cxo_device_sources PRIVATE ${flags})
