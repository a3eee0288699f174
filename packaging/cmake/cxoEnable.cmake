# cxo_enable(TARGET [ARCHITECTURES name...] [OPTIONS option...] [WITHOUT pattern...]
#            [DEVICE_SOURCES file...])
#
# Compiles the target's C++ sources with cxo, while the rest of the project keeps its compilers.
# CMake has one compiler for each language, so a launcher swaps it. compile_commands.json shows no
# launcher: cxo's own options go there, and what only an editor needs goes to the command.

# Sets `result` to NDEBUG and the prefix maps among the options of the target's C++ sources. The
# other macros there, such as _GLIBCXX_ASSERTIONS, are for host code.
function(_cxo_preprocessor_options result target)
  set(wanted "^-([DU]NDEBUG$|f(file|macro)-prefix-map=)")
  separate_arguments(options UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
  list(FILTER options INCLUDE REGEX "${wanted}")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${config}" upper)
    separate_arguments(words UNIX_COMMAND "${CMAKE_CXX_FLAGS_${upper}}")
    list(FILTER words INCLUDE REGEX "${wanted}")
    list(APPEND options "$<$<CONFIG:${config}>:${words}>")
  endforeach()
  list(APPEND options "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,INCLUDE,${wanted}>")
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

# Each of the files becomes an object of the target.
function(_cxo_add_device_sources target options)
  set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(macros "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,INCLUDE,.>")
  _cxo_preprocessor_options(inherited ${target})
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  # Before that version, DEPFILE takes no generator expression.
  if(CMAKE_CONFIGURATION_TYPES AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.21)
    string(APPEND stem "-$<CONFIG>")
  endif()
  foreach(source IN LISTS ARGN)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME)
    # An archive records the object's name, which must not depend on where the project lies.
    file(RELATIVE_PATH relative "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
    string(MD5 hash "${relative}")
    string(SUBSTRING ${hash} 0 8 hash)
    set(object "${stem}-${hash}-${name}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND cxo::cxo c++ "$<$<BOOL:${folders}>:-I$<JOIN:${folders},;-I>>"
        "$<$<BOOL:${macros}>:-D$<JOIN:${macros},;-D>>" "${inherited}" ${options}
        -MD -MF "${object}.d" -c "${source}" -o "${object}"
      DEPENDS "${source}" cxo::cxo
      DEPFILE "${object}.d"
      COMMENT "Building device code ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${object}")
  endforeach()
endfunction()

# Has cxo run the target's C++ commands, without the arguments that match and with the options.
function(_cxo_replace_compiler target without options)
  # The project's linker may not read LLVM's bitcode, and GCC is silent about options that only a
  # link needs.
  list(PREPEND options -fno-lto -Qunused-arguments)
  # The link takes the libraries of the project's compiler, which may not serve Clang's code.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND without --coverage -coverage -ftest-coverage -fprofile-*)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 17)
    list(PREPEND options -fno-sanitize=function)
  endif()
  # Only cxo knows its attributes. The spelling keeps the option apart from any of the project's.
  set(for_editors --warn-no-unknown-attributes)

  get_target_property(cxo cxo::cxo IMPORTED_LOCATION)
  get_property(launcher TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER)
  separate_arguments(compiler UNIX_COMMAND "compiler ${CMAKE_CXX_COMPILER_ARG1}")
  list(LENGTH compiler count)
  set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
    bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/replace-compiler" "${CMAKE_CXX_COMPILER_ID}"
    ${launcher} "${cxo}++" :: ${for_editors} ${without} :: ${options} :: ${count})
  set_property(TARGET ${target} PROPERTY CXX_SCAN_FOR_MODULES OFF)

  # Makefiles notice a new macro, but not a new launcher, and no build tool notices a new cxo.
  get_target_property(version cxo::cxo VERSION)
  string(MD5 hash "${version};${without};${options}")
  string(SUBSTRING ${hash} 0 8 hash)
  set(flags -D__CXO__ -DCXO_OPTIONS_${hash} -Wno-unknown-warning-option
    -Wno-ignored-optimization-argument ${for_editors})
  # CMake leaves out what the compiler needs no option for, but an editor does.
  get_target_property(headers cxo::runtime INTERFACE_INCLUDE_DIRECTORIES)
  if(headers IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    list(APPEND flags "-isystem${headers}")
  endif()
  foreach(folder IN LISTS CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    if(EXISTS "${folder}/omp.h")
      list(APPEND flags "-isystem${CMAKE_CURRENT_FUNCTION_LIST_DIR}/openmp"
        "-DCXO_OMP_H=\"${folder}/omp.h\"")
      break()
    endif()
  endforeach()
  if(CMAKE_CXX_STANDARD_DEFAULT EQUAL 20)
    get_target_property(standard ${target} CXX_STANDARD)
    if(NOT standard)
      set_property(TARGET ${target} PROPERTY CXX_STANDARD 20)
    endif()
    set_property(TARGET ${target} PROPERTY CXX_STANDARD_REQUIRED ON)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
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
  if(CMAKE_VERSION VERSION_LESS 3.25 AND "${options};${arg_WITHOUT}" MATCHES "\\$<")
    message(FATAL_ERROR "cxo_enable: generator expressions need CMake 3.25 or later")
  endif()

  set_property(TARGET ${target} PROPERTY CXO_ENABLED ON)
  _cxo_replace_compiler(${target} "${arg_WITHOUT}" "${options}")
  # As properties, since the target may use either form of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES cxo::runtime)
  if(type MATCHES "STATIC|OBJECT")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES cxo::link)
  endif()
  _cxo_add_device_sources(${target} "${options}" ${arg_DEVICE_SOURCES})
endfunction()
