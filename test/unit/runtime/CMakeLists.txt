# The tests link the fake, so it is the libcuda.so.1 that the runtime finds, even beside a real one.
file(GLOB fake_sources CONFIGURE_DEPENDS fake/*.cpp)
add_library(fake_cuda SHARED ${fake_sources})
target_include_directories(fake_cuda PUBLIC "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fake")

cxo_add_unit_tests(runtime cxo_rt fake_cuda)

find_path(CXO_CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
  PATH_SUFFIXES include)
if(CXO_CUDA_HEADERS)
  set_source_files_properties(DeclarationsTest.cpp PROPERTIES
    COMPILE_OPTIONS "-isystem;${CXO_CUDA_HEADERS}")
endif()

# The same tests under the sanitizers, each with a runtime and a fake driver of its own. They are
# not optimised, which builds them several times faster.
option(CXO_SANITIZED_TESTS "Build the runtime's tests under ASan and TSan too" OFF)
if(NOT CXO_SANITIZED_TESTS OR NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()
get_target_property(runtime_sources cxo_rt SOURCES)
list(FILTER runtime_sources EXCLUDE REGEX /cpu/sanitizer/)
get_target_property(test_sources runtime_tests SOURCES)
list(FILTER test_sources EXCLUDE REGEX "DeclarationsTest|TensorMapTest")
find_package(Boost CONFIG REQUIRED)
find_package(Threads REQUIRED)

function(add_sanitized_tests name checks)
  set(options -fsanitize=${checks} -fno-sanitize-recover=all)
  add_library(fake_cuda_${name} SHARED ${fake_sources})
  target_include_directories(fake_cuda_${name}
    PUBLIC "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
  target_compile_options(fake_cuda_${name} PUBLIC ${options} -O0 -gline-tables-only)
  target_link_options(fake_cuda_${name} PUBLIC ${options})
  set_target_properties(fake_cuda_${name} PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fake_${name}")

  add_executable(runtime_${name}_tests ${test_sources} ${runtime_sources})
  target_compile_definitions(runtime_${name}_tests PRIVATE "CXO_VERSION=\"${PROJECT_VERSION}\"")
  target_precompile_headers(runtime_${name}_tests PRIVATE
    <algorithm> <atomic> <chrono> <condition_variable> <deque> <functional> <map> <memory> <mutex>
    <optional> <span> <string> <thread> <vector> <gmock/gmock.h>)
  target_link_libraries(runtime_${name}_tests PRIVATE fake_cuda_${name} Boost::headers
    Threads::Threads ${CMAKE_DL_LIBS} GTest::gmock GTest::gtest_main)
  # clang-tidy would check each file once more for each build.
  set_target_properties(fake_cuda_${name} runtime_${name}_tests PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME runtime_${name} COMMAND runtime_${name}_tests --gtest_brief=1 ${ARGN})
endfunction()

add_sanitized_tests(asan address,undefined)
# Forty spinning threads take TSan longer than all the other tests.
add_sanitized_tests(tsan thread --gtest_filter=-Cpu.ABlockMaySpinOnALaterOne)
set_tests_properties(runtime_tsan PROPERTIES
  ENVIRONMENT "TSAN_OPTIONS=atexit_sleep_ms=0:die_after_fork=0")
