# find_package(cxo) gives cxo_enable() and these targets:
#   cxo::cxo      the cxo executable
#   cxo::link     makes a link finish kernels and take the runtime, whichever compiler drives it
#   cxo::runtime  that and the headers, for host code that another compiler builds
if(CMAKE_VERSION VERSION_LESS 3.20)
  set(cxo_FOUND FALSE)
  set(cxo_NOT_FOUND_MESSAGE "cxo needs CMake 3.20 or later")
  return()
endif()
cmake_policy(VERSION 3.20...3.25)

if(NOT TARGET cxo::cxo)
  # Where /lib is a link to /usr/lib, the package may have been found through either.
  file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" _cxo_folder)
  get_filename_component(_cxo_prefix "${_cxo_folder}/../../.." ABSOLUTE)
  set(_cxo_headers "${_cxo_prefix}/lib/cxo/include")
  if(NOT IS_DIRECTORY "${_cxo_headers}")
    set(_cxo_headers "${_cxo_prefix}/include")
  endif()

  add_executable(cxo::cxo IMPORTED GLOBAL)
  set_target_properties(cxo::cxo PROPERTIES IMPORTED_LOCATION "${_cxo_prefix}/bin/cxo"
    VERSION "${${CMAKE_FIND_PACKAGE_NAME}_VERSION}")

  add_library(cxo::link INTERFACE IMPORTED GLOBAL)
  set_target_properties(cxo::link PROPERTIES
    INTERFACE_LINK_OPTIONS "$<HOST_LINK:-B${_cxo_prefix}/lib/cxo/link/>")

  add_library(cxo::runtime INTERFACE IMPORTED GLOBAL)
  set_target_properties(cxo::runtime PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_cxo_headers}"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_LINK_LIBRARIES cxo::link)
  unset(_cxo_folder)
  unset(_cxo_prefix)
  unset(_cxo_headers)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/cxoEnable.cmake")
