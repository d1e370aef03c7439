# The shared library, the examples, and the installation of all that a C program needs.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(tenon_shared SHARED)
target_link_libraries(tenon_shared PRIVATE core)
target_include_directories(tenon_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(tenon_shared PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)
set_target_properties(tenon_shared PROPERTIES OUTPUT_NAME tenon EXPORT_NAME tenon
                      VERSION ${PROJECT_VERSION} SOVERSION 0)

file(GLOB examples CONFIGURE_DEPENDS examples/*.c)
foreach(source ${examples})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tenon_static)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY examples)
endforeach()

add_custom_command(OUTPUT examples/order.h DEPENDS tenon examples/avro/order.avsc
                   COMMAND tenon schema --c ${PROJECT_SOURCE_DIR}/examples/avro/order.avsc
                           > examples/order.h)
target_sources(avro_inputs PRIVATE ${PROJECT_BINARY_DIR}/examples/order.h)
target_include_directories(avro_inputs PRIVATE ${PROJECT_BINARY_DIR}/examples)

install(TARGETS tenon_shared EXPORT tenonConfig)
install(TARGETS tenon_archive)
install(DIRECTORY include/ TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)
install(EXPORT tenonConfig NAMESPACE tenon:: DESTINATION ${package_folder})
write_basic_package_version_file(tenonConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tenonConfigVersion.cmake DESTINATION ${package_folder})

# Paths are relative to tenon.pc, so the prefix can be chosen, or moved, after the build.
file(RELATIVE_PATH includes_from_libraries
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN archive_libraries " -l" private_libraries)
configure_file(cmake/tenon.pc.in tenon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
