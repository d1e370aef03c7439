cmake_minimum_required(VERSION 3.20)
project(tenon VERSION 0.1.0 LANGUAGES C)

set(TENON_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(TENON_WERROR "Treat warnings as errors" OFF)
option(TENON_LINK_ARCHIVES "Link the command with the static archives that libraries have" ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    $<$<BOOL:${TENON_WERROR}>:-Werror>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  add_compile_options(-march=x86-64-v2) # wider vectors are picked at run time
  set_source_files_properties(src/base/checksum.c PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
if(TENON_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL "Debug")
  add_compile_definitions(TN_DEBUG)
endif()
if(TENON_SANITIZE)
  add_compile_options(-O1 -fsanitize=${TENON_SANITIZE} -fno-sanitize-recover=all)
  # Clang alone objects to NULL + 0, which is where a loop over an empty array ends.
  add_compile_options($<$<C_COMPILER_ID:Clang>:-fno-sanitize=pointer-overflow>)
  add_link_options(-fsanitize=${TENON_SANITIZE})
endif()

if(SKBUILD) # pip cannot install system packages, so this names those that are missing
  execute_process(COMMAND sh ${PROJECT_SOURCE_DIR}/scripts/packages check build COMMAND_ERROR_IS_FATAL ANY)
endif()
find_package(Threads REQUIRED)
find_package(BZip2 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PACKAGES REQUIRED IMPORTED_TARGET
                  jansson libbrotlidec libbrotlienc libdeflate libisal liblz4 liblzma libpcre2-8
                  libutf8proc libxxhash libzstd nettle zlib)

# These are loaded at first use, so only their headers are needed here.
find_path(LIBPQ_INCLUDE libpq-fe.h PATH_SUFFIXES postgresql REQUIRED)
find_path(MARIADB_INCLUDE mariadb_version.h PATH_SUFFIXES mariadb mysql REQUIRED)
set_source_files_properties(src/format/database/postgres.c src/format/database/mysql.c PROPERTIES
                            COMPILE_OPTIONS "-isystem${LIBPQ_INCLUDE};-isystem${MARIADB_INCLUDE}")
find_path(LIBXML2_INCLUDE libxml/xpath.h PATH_SUFFIXES libxml2 REQUIRED)
set_source_files_properties(src/ops/functions/xpath.c PROPERTIES
                            COMPILE_OPTIONS "-isystem${LIBXML2_INCLUDE}")

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/cli/")
add_library(core OBJECT ${core_sources})
target_include_directories(core PUBLIC include src)
target_compile_definitions(core PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_link_libraries(core PUBLIC PkgConfig::PACKAGES BZip2::BZip2 Threads::Threads m ${CMAKE_DL_LIBS})

# GCC would otherwise move the scanner's masks back into vectors, only to store them.
set_source_files_properties(src/format/csv/classify.c PROPERTIES
                            COMPILE_OPTIONS -fno-tree-slp-vectorize)

# At -O2, GCC vectorizes no loop whose length is unknown.
file(GLOB kernel_sources CONFIGURE_DEPENDS src/ops/kernels/*.c src/ops/expr/control.c
     src/data/key/domain.c src/format/csv/scanner.c
     src/format/csv/project.c src/data/cell_columns.c src/data/key/numeral.c src/ops/aggregates/typed.c src/ops/grouping/runs.c
     src/ops/grouping/word_states.c src/ops/key_set.c
     src/engine/row_codec.c src/format/arrow/*port*.c src/format/columnar/utf8.c
     src/format/columnar/statistics.c src/format/orc/write/rle.c src/format/parquet/write/plain.c)
file(GLOB decoder_sources CONFIGURE_DEPENDS src/format/parquet/column/*.c)
foreach(name convert field hybrid scan values)
  list(APPEND decoder_sources src/format/parquet/${name}.c)
endforeach()
set_source_files_properties(${kernel_sources} ${decoder_sources} PROPERTIES COMPILE_OPTIONS -O3)

add_library(tenon_static STATIC)
target_link_libraries(tenon_static PUBLIC core)

# The archive that is installed. ISA-L is packaged only as a shared library, so this has zlib's gzip.
add_library(tenon_archive STATIC src/io/codec/deflate.c
            "$<FILTER:$<TARGET_OBJECTS:core>,EXCLUDE,/io/codec/deflate[.]c>")
target_compile_definitions(tenon_archive PRIVATE TN_STANDALONE
                           PUBLIC $<TARGET_PROPERTY:core,COMPILE_DEFINITIONS>)
target_include_directories(tenon_archive PUBLIC include src)
set(archive_libraries ${PACKAGES_STATIC_LIBRARIES} bz2 m pthread)
list(REMOVE_ITEM archive_libraries isal)
target_link_libraries(tenon_archive INTERFACE ${archive_libraries})
set_target_properties(tenon_archive PROPERTIES OUTPUT_NAME tenon)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_library(cli OBJECT ${cli_sources})
target_link_libraries(cli PUBLIC core)
add_executable(tenon)
if(TENON_LINK_ARCHIVES)
  # Loading a dozen shared libraries would be a third of the time of a small job.
  foreach(name ${PACKAGES_STATIC_LIBRARIES} bz2)
    find_library(${name}_ARCHIVE lib${name}.a)
    if(${name}_ARCHIVE AND NOT name MATCHES "^(m|pthread)$")
      target_link_libraries(tenon PRIVATE ${${name}_ARCHIVE})
    endif()
  endforeach()
  target_link_options(tenon PRIVATE LINKER:--as-needed)
endif()
target_link_libraries(tenon PRIVATE cli core)
install(TARGETS tenon)

# The command with no need of any shared library.
add_executable(tenon_standalone EXCLUDE_FROM_ALL ${cli_sources})
target_link_libraries(tenon_standalone PRIVATE -static tenon_archive)

# What `make adapter` adds for clusters, if it was run. tenon looks for them from its own folder.
install(TARGETS tenon_standalone DESTINATION libexec/tenon OPTIONAL)
install(FILES ${CMAKE_BINARY_DIR}/tenon-cluster.jar DESTINATION share/tenon OPTIONAL)

include(cmake/library.cmake)
add_subdirectory(share)
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(python)
endif()

include(CTest)
if(BUILD_TESTING)
  # Linked before the library, this gives each of an arena's objects an allocation of its own.
  add_library(bare_memory OBJECT src/base/arena.c src/base/memory.c)
  target_compile_definitions(bare_memory PRIVATE TN_BARE_MEMORY)
  target_link_libraries(bare_memory PUBLIC tenon_static)
  add_subdirectory(tests/faults)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
  add_executable(peak_rss tests/peak_rss.c)
  add_executable(avro_jobs tests/avro_jobs.c)
  target_link_libraries(avro_jobs PRIVATE tenon_static ${CMAKE_DL_LIBS})
  add_executable(cluster_jobs tests/cluster_jobs.c)
  target_link_libraries(cluster_jobs PRIVATE tenon_static)
  set_target_properties(avro_jobs cluster_jobs peak_rss PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
endif()
