# The command and an example, linked so that any one of their calls can be made to fail.
set(wrapped fsync mkdirat mkostemp64 open64 openat64 pipe2 posix_spawnp pread64
            pthread_create pwrite64 read rename renameat2 write tn_charge tn_context_release
            tn_run_init)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
add_library(inject OBJECT inject.c)
target_link_libraries(inject PUBLIC tenon_static ${CMAKE_DL_LIBS})
target_link_options(inject INTERFACE ${wrapped})
# A sanitizer calls malloc before it is ready to run instrumented code.
target_compile_options(inject PRIVATE -fno-sanitize=all)

add_executable(faulty_tenon $<TARGET_OBJECTS:cli>)
add_executable(faulty_avro_inputs ${PROJECT_SOURCE_DIR}/examples/avro_inputs.c)
target_include_directories(faulty_avro_inputs PRIVATE ${PROJECT_BINARY_DIR}/examples)
add_dependencies(faulty_avro_inputs avro_inputs) # which generates its header
foreach(program faulty_tenon faulty_avro_inputs)
  target_link_libraries(${program} PRIVATE inject bare_memory)
endforeach()
