# cxo_enable(TARGET [ARCHITECTURES name...] [OPTIONS option...] [WITHOUT option...]
#            [DEVICE_SOURCES file...])
#
# Compiles the target's C++ sources with cxo, while the rest of the project keeps its compilers.
# CMake has one compiler for each language, so a launcher swaps it. compile_commands.json shows no
# launcher: cxo's own options go there, and what only an editor needs goes to the command.

# Each of the files becomes an object of the target.
function(_cxo_add_device_sources target options)
  set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(macros "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,INCLUDE,.>")
  foreach(source IN LISTS ARGN)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME)
    string(MD5 hash "${source}")
    string(SUBSTRING ${hash} 0 8 hash)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}-${hash}-${name}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND cxo::cxo c++ ${options} "$<$<BOOL:${folders}>:-I$<JOIN:${folders},;-I>>"
        "$<$<BOOL:${macros}>:-D$<JOIN:${macros},;-D>>"
        -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}" cxo::cxo
      DEPFILE "${object}.d"
      COMMENT "Building device code ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${object}")
  endforeach()
endfunction()

function(cxo_enable target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ARCHITECTURES;OPTIONS;WITHOUT;DEVICE_SOURCES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cxo_enable takes one target, then ARCHITECTURES, OPTIONS, WITHOUT or "
      "DEVICE_SOURCES, but not '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "cxo_enable: '${target}' is not a target; add it first")
  endif()
  get_target_property(real ${target} ALIASED_TARGET)
  if(real)
    set(target ${real})
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(imported ${target} IMPORTED)
  if(imported OR NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$")
    message(FATAL_ERROR "cxo_enable: '${target}' compiles nothing; enable the targets that use it")
  endif()
  get_target_property(enabled ${target} CXO_ENABLED)
  if(enabled)
    message(FATAL_ERROR "cxo_enable: '${target}' is enabled already")
  endif()
  get_target_property(folder ${target} SOURCE_DIR)
  if(DEFINED arg_DEVICE_SOURCES AND
      (type STREQUAL "OBJECT_LIBRARY" OR NOT folder STREQUAL CMAKE_CURRENT_SOURCE_DIR))
    message(FATAL_ERROR "cxo_enable: DEVICE_SOURCES needs an executable, or a static or shared "
      "library, that was added in this folder")
  endif()
  if(NOT CMAKE_CXX_COMPILER_LOADED OR NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "cxo_enable needs the language CXX, and a Ninja or Makefile generator")
  endif()

  if(NOT DEFINED arg_ARCHITECTURES)
    set(arg_ARCHITECTURES ${CXO_ARCHITECTURES})
  endif()
  list(TRANSFORM arg_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE options)
  list(APPEND options ${CXO_OPTIONS} ${arg_OPTIONS})

  get_target_property(cxo cxo::cxo IMPORTED_LOCATION)
  get_property(command TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER)
  list(APPEND command "${cxo}++" ${options})
  set(without -Wno-unknown-attributes ${arg_WITHOUT})
  separate_arguments(replaced UNIX_COMMAND "compiler ${CMAKE_CXX_COMPILER_ARG1}")
  set(launcher bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/replace-compiler")
  foreach(words command without replaced)
    list(LENGTH ${words} count)
    list(APPEND launcher ${count})
  endforeach()
  set_target_properties(${target} PROPERTIES
    CXO_ENABLED ON
    CXX_COMPILER_LAUNCHER "${launcher};${command};${without}"
    CXX_SCAN_FOR_MODULES OFF)

  # Makefiles notice a new macro, but not a new launcher.
  string(MD5 hash "${options};${without}")
  string(SUBSTRING ${hash} 0 8 hash)
  set(marks -D__CXO__ -DCXO_OPTIONS_${hash} -Wno-unknown-warning-option
    -Wno-ignored-optimization-argument)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${marks};-Wno-unknown-attributes>")
  # As properties, since the target may use either form of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES cxo::runtime)
  if(type MATCHES "STATIC|OBJECT")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES cxo::link)
  endif()
  _cxo_add_device_sources(${target} "${options}" ${arg_DEVICE_SOURCES})
endfunction()
