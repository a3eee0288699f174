cmake_minimum_required(VERSION 3.25)

# The device library is bitcode, so it needs the Clang that cxo itself embeds. The same Clang
# builds the rest unless another compiler is asked for.
find_program(CXO_LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED)
execute_process(COMMAND "${CXO_LLVM_CONFIG}" --prefix
  OUTPUT_VARIABLE CXO_LLVM_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER "${CXO_LLVM_PREFIX}/bin/clang++")
endif()

project(cxo VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions guard against wrong kernels, so release builds keep them.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(CXO_WERROR "Treat warnings as errors" OFF)
option(CXO_BUILD_TESTS "Build the tests" ON)
add_compile_options(-Wall -Wextra $<$<BOOL:${CXO_WERROR}>:-Werror>)

include(cmake/Llvm.cmake)

# The build tree has the layout of an installation: bin/, include/, lib/cxo/ and share/cxo/.
set(CXO_LIBRARY_DIR "${PROJECT_BINARY_DIR}/lib/cxo")
file(MAKE_DIRECTORY "${CXO_LIBRARY_DIR}" "${PROJECT_BINARY_DIR}/share/cxo")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/examples" "${PROJECT_BINARY_DIR}/share/cxo/examples"
  SYMBOLIC)

add_subdirectory(lib)
add_subdirectory(driver)
add_subdirectory(runtime)
add_subdirectory(runtime/device)
add_subdirectory(tools)
add_subdirectory(packaging)
if(CXO_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
