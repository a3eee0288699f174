# Run by CPack on the files of a package. An archive must work wherever it is unpacked, so it gets
# its own LLVM in lib/cxo/llvm, with every library but those that any Linux with a C++ compiler has.
cmake_minimum_required(VERSION 3.25)
if(CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
find_program(patchelf patchelf REQUIRED)
set(prefix "${CPACK_TEMPORARY_INSTALL_DIRECTORY}")
set(llvm "${prefix}/lib/cxo/llvm")
file(MAKE_DIRECTORY "${llvm}/bin" "${llvm}/lib" "${prefix}/share/doc/cxo/bundled")

# Copies the licence of the Debian package that holds the file.
function(copy_licence file)
  cmake_path(GET file FILENAME name)
  execute_process(COMMAND dpkg-query --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:,]+" owner "${owner}")
  if(NOT EXISTS "/usr/share/doc/${owner}/copyright")
    message(WARNING "found no licence for ${file}; add it before you pass the archive on")
    return()
  endif()
  file(COPY_FILE "/usr/share/doc/${owner}/copyright" "${prefix}/share/doc/cxo/bundled/${owner}")
endfunction()

function(bundle file folder)
  cmake_path(GET file FILENAME name)
  file(REAL_PATH "${file}" real)
  file(COPY_FILE "${real}" "${llvm}/${folder}/${name}")
  copy_licence("${real}")
  # A library's search path does not serve the libraries that it loads in turn.
  execute_process(COMMAND "${patchelf}" --print-rpath "${real}" OUTPUT_VARIABLE path)
  if(NOT path MATCHES "^\\$ORIGIN/\\.\\./lib")
    execute_process(COMMAND "${patchelf}" --set-rpath "$ORIGIN/../lib" "${llvm}/${folder}/${name}"
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
endfunction()

set(tools clang++ ld.lld llc llvm-ar)
list(TRANSFORM tools PREPEND "${CPACK_CXO_LLVM_PREFIX}/bin/")
set(programs)
foreach(tool IN LISTS tools)
  bundle("${tool}" bin)
  file(REAL_PATH "${tool}" real)
  list(APPEND programs "${real}")
endforeach()

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${prefix}/bin/cxo" ${programs}
  RESOLVED_DEPENDENCIES_VAR libraries CONFLICTING_DEPENDENCIES_PREFIX several
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|rt|gcc_s|stdc\\+\\+)\\.so")
# Debian reaches LLVM's libraries by more than one path.
foreach(name IN LISTS several_FILENAMES)
  list(GET several_${name} 0 first)
  list(APPEND libraries "${first}")
endforeach()
foreach(library IN LISTS libraries)
  bundle("${library}" lib)
endforeach()

file(REAL_PATH "${CPACK_CXO_LLVM_PREFIX}/lib/clang/22/include" headers)
file(COPY "${headers}/" DESTINATION "${llvm}/lib/clang/22/include")
execute_process(COMMAND "${patchelf}" --set-rpath "$ORIGIN/../lib/cxo/llvm/lib" "${prefix}/bin/cxo"
  COMMAND_ERROR_IS_FATAL ANY)
