# libcxo_rt, which every program that cxo builds is linked with. It holds no LLVM and needs no CUDA
# toolkit.
find_package(Threads REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)

# Boost.Context's stack switching goes into the archive, so that programs need not link Boost.
get_target_property(boost_archive Boost::context LOCATION)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${boost_archive}")
execute_process(COMMAND "${CMAKE_AR}" t "${boost_archive}"
  OUTPUT_VARIABLE boost_objects COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" boost_objects "${boost_objects}")
list(FILTER boost_objects INCLUDE REGEX "^(make_|jump_|ontop_|fcontext)")
execute_process(COMMAND "${CMAKE_AR}" xo "${boost_archive}" ${boost_objects}
  WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" COMMAND_ERROR_IS_FATAL ANY)
list(TRANSFORM boost_objects PREPEND "${CMAKE_CURRENT_BINARY_DIR}/")

file(GLOB sources CONFIGURE_DEPENDS *.cpp async/*.cpp cpu/*.cpp cpu/sanitizer/*.cpp cuda/*.cpp)
add_library(cxo_rt STATIC ${sources} ${boost_objects})
set_target_properties(cxo_rt PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY "${CXO_LIBRARY_DIR}"
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(cxo_rt PUBLIC "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}")
target_link_libraries(cxo_rt PRIVATE Boost::headers PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(Release.cpp PROPERTIES
  COMPILE_DEFINITIONS "CXO_VERSION=\"${PROJECT_VERSION}\"")
