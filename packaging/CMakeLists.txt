# The CMake package, the install rules and the packages. The layout below the prefix is fixed,
# since cxo finds its files from its own path.
include(CMakePackageConfigHelpers)

set(package_dir "${PROJECT_BINARY_DIR}/lib/cmake/cxo")
foreach(name cxoConfig.cmake cxoEnable.cmake replace-compiler openmp/omp.h)
  configure_file(cmake/${name} "${package_dir}/${name}" COPYONLY)
endforeach()
write_basic_package_version_file("${package_dir}/cxoConfigVersion.cmake"
  COMPATIBILITY SameMajorVersion)

file(MAKE_DIRECTORY "${CXO_LIBRARY_DIR}/link")
foreach(name ld ld.bfd ld.gold ld.lld ld.mold)
  file(CREATE_LINK ../../../bin/cxo "${CXO_LIBRARY_DIR}/link/${name}" SYMBOLIC)
endforeach()

# Editors and other compilers find the headers by this link, at the usual place.
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/include")
file(CREATE_LINK ../lib/cxo/include/cxo "${CMAKE_CURRENT_BINARY_DIR}/include/cxo" SYMBOLIC)

set_target_properties(cxo PROPERTIES INSTALL_RPATH "${CXO_LLVM_PREFIX}/lib" BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS cxo DESTINATION bin)
install(FILES "${PROJECT_BINARY_DIR}/bin/cxo++" DESTINATION bin)
install(TARGETS cxo_rt DESTINATION lib/cxo)
install(FILES "${CXO_LIBRARY_DIR}/device.bc" DESTINATION lib/cxo)
install(DIRECTORY "${CXO_LIBRARY_DIR}/link" ../include DESTINATION lib/cxo)
install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/include" DESTINATION .)
install(DIRECTORY "${package_dir}" DESTINATION lib/cmake)
install(DIRECTORY ../examples DESTINATION share/cxo
  REGEX "/examples/[^/]+/(target|build|compile_commands.json)$" EXCLUDE)
install(FILES ../README.md ../LICENSE ../CONTRIBUTING.md DESTINATION share/doc/cxo)
install(FILES ../LICENSE DESTINATION share/doc/cxo RENAME copyright)
install(DIRECTORY ../docs DESTINATION share/doc/cxo)
install(FILES completions/cxo.bash DESTINATION share/bash-completion/completions RENAME cxo)
install(FILES completions/_cxo DESTINATION share/zsh/vendor-completions)
install(FILES completions/cxo.fish DESTINATION share/fish/vendor_completions.d)

set(CPACK_GENERATOR DEB TXZ)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_FILE_NAME "cxo-${PROJECT_VERSION}-linux-x86_64")
set(CPACK_PACKAGE_CONTACT "The cxo developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler from standard C++20 to NVIDIA GPU kernels")
set(CPACK_PACKAGE_DESCRIPTION
  "Whatever a function marked [[cxo::kernel]] calls is compiled for the device.
Accesses are checked by default, and programs also run with no GPU.")
set(CPACK_STRIP_FILES ON)
# All cores, since xz takes minutes over LLVM.
set(CPACK_THREADS 0)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, llvm-22, g++, ninja-build")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, lld-22, pkg-config, python3-pip")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, gdb, libclang-rt-22-dev")

set(CPACK_CXO_LLVM_PREFIX "${CXO_LLVM_PREFIX}")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/BundleLlvm.cmake")
include(CPack)
