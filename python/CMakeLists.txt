# The Python package, wherever Python's headers are. It can be imported from this folder of the build.
if(SKBUILD)
  set(need REQUIRED)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module ${need})
if(NOT Python_FOUND)
  return()
endif()

add_library(tenon_python MODULE native/job.c native/options.c native/stream.c)
target_include_directories(tenon_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(tenon_python PRIVATE tenon_static)
target_link_options(tenon_python PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)
set_target_properties(tenon_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY tenon)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tenon/*.py)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tenon)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

# The compiled files of a wheel. The command is the executable itself, so Python does not start.
if(NOT SKBUILD)
  set(SKBUILD_SCRIPTS_DIR tenon) # where scripts/package has its libraries found
endif()
install(TARGETS tenon_python DESTINATION tenon COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS tenon DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python EXCLUDE_FROM_ALL)
