# Each NAME.c is a libFuzzer target, with its seeds in NAME/. An ordinary build links it with
# support/replay.c instead, as a test that runs every seed.
file(GLOB targets CONFIGURE_DEPENDS *.c)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE bare_memory)
  if(TENON_SANITIZE MATCHES "fuzzer")
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE support/replay.c)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  endif()
endforeach()

# A fuzzed script must not reach the files or commands that it names; see pig.c.
foreach(function access tn_read_script_file tn_child_run tn_time_zone_load)
  target_link_options(fuzz_pig PRIVATE LINKER:--wrap=${function})
endforeach()
