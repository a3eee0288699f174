find_program(CXO_LIT NAMES lit llvm-lit HINTS "${CXO_LLVM_PREFIX}/bin" REQUIRED)

# Running lit on build/test, or on a path below it, finds this file and through it the tests.
file(CONFIGURE OUTPUT lit.site.cfg.py CONTENT [[
config.cxo_source_dir = r"""@PROJECT_SOURCE_DIR@"""
config.cxo_build_dir = r"""@PROJECT_BINARY_DIR@"""
config.llvm_tools_dir = r"""@CXO_LLVM_PREFIX@/bin"""
lit_config.load_config(config, r"""@CMAKE_CURRENT_SOURCE_DIR@/lit.cfg.py""")
]] @ONLY)

add_test(NAME lit COMMAND "${CXO_LIT}" --succinct --verbose
  --xunit-xml-output "${CMAKE_CURRENT_BINARY_DIR}/lit.xml" "${CMAKE_CURRENT_BINARY_DIR}")
set_tests_properties(lit PROPERTIES RUN_SERIAL ON)

find_package(GTest REQUIRED)
include(GoogleTest)

# cxo_add_unit_tests(NAME LIBRARY...) builds the current folder's sources into one test program.
function(cxo_add_unit_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_TIMEOUT 60)
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/CMakeLists.txt)
foreach(list_file IN LISTS unit_tests)
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
