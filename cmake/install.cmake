# The installed tree: bin/, include/, lib/, libexec/ and share/. Nothing in it names its own place, so
# it can be moved. The component "runtime" is all that a machine needs to run programs.
include(CMakePackageConfigHelpers)

set(libraries weft weft_algorithms weft_loops)
if(TARGET weft_mpi)
  list(APPEND libraries weft_mpi)
endif()
install(TARGETS ${libraries} EXPORT weft
        LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT development)
install(TARGETS weft-cli RUNTIME DESTINATION bin COMPONENT runtime)
install(TARGETS weftcc EXPORT weft RUNTIME DESTINATION bin COMPONENT development)
install(FILES ${PROJECT_BINARY_DIR}/bin/weftfc DESTINATION bin COMPONENT development)
install(TARGETS weft-stand-in RUNTIME DESTINATION libexec/weft COMPONENT development)
install(TARGETS weft_link ARCHIVE DESTINATION lib COMPONENT development)
install(DIRECTORY include/weft DESTINATION include COMPONENT development)
install(FILES LICENSE DESTINATION share/doc/weft COMPONENT runtime)

# find_package and pkg-config also find the build tree.
set(package ${PROJECT_BINARY_DIR}/lib/cmake/weft)
set(package_files ${package}/weft-config-version.cmake)
write_basic_package_version_file(${package_files} COMPATIBILITY SameMajorVersion)
foreach(file weft-config.cmake kernels.cmake kernel_flags.cmake loops.cmake)
  configure_file(cmake/${file} ${package}/${file} COPYONLY)
  list(APPEND package_files ${package}/${file})
endforeach()
install(FILES ${package_files} DESTINATION lib/cmake/weft COMPONENT development)
export(EXPORT weft NAMESPACE weft:: FILE ${package}/weft-targets.cmake)
install(EXPORT weft NAMESPACE weft:: FILE weft-targets.cmake DESTINATION lib/cmake/weft
        COMPONENT development)
foreach(file weft.pc weft-loops.pc)
  configure_file(cmake/${file}.in lib/pkgconfig/${file} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${file} DESTINATION lib/pkgconfig
          COMPONENT development)
endforeach()

function(_weft_install_man_page command component)
  set(page share/man/man1/${command}.1)
  configure_file(man/${command}.1 ${page} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${page} DESTINATION share/man/man1 COMPONENT ${component})
endfunction()
_weft_install_man_page(weft runtime)
_weft_install_man_page(weftcc development)
file(CREATE_LINK weftcc.1 ${PROJECT_BINARY_DIR}/share/man/man1/weftfc.1 SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/share/man/man1/weftfc.1 DESTINATION share/man/man1
        COMPONENT development)
if(TARGET weft-hydro)
  install(TARGETS weft-hydro RUNTIME DESTINATION bin COMPONENT runtime)
  _weft_install_man_page(weft-hydro runtime)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(product)
  add_dependencies(product ${product_targets})
  install(DIRECTORY docs/ DESTINATION share/doc/weft COMPONENT runtime)
  install(FILES CHANGELOG.md DESTINATION share/doc/weft COMPONENT runtime)
  include(cmake/debian.cmake)
endif()
