# SPDX-License-Identifier: GPL-2.0-or-later
# Nothing here is built by default: `packaging/quickstart.sh bench` builds the target `benchmarks`.
add_custom_target(benchmarks)

function(add_to_benchmarks target)
  set_target_properties(${target} PROPERTIES
    PREFIX "" UNITY_BUILD OFF
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  add_dependencies(benchmarks ${target})
endfunction()

find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(core_bench EXCLUDE_FROM_ALL core_bench.cpp)
  target_link_libraries(core_bench PRIVATE priority_io_base benchmark::benchmark_main)
  add_to_benchmarks(core_bench)
  add_executable(json_bench EXCLUDE_FROM_ALL json_bench.cpp)
  target_link_libraries(json_bench PRIVATE priority_cli nlohmann_json::nlohmann_json
                                           benchmark::benchmark_main)
  add_to_benchmarks(json_bench)
endif()

# The preloaded libraries reach into slurmctld, and are written for one release of it.
if(TARGET slurm::api AND Slurm_VERSION MATCHES "^22\\.05")
  foreach(name lock_probe scale_fill)
    add_library(${name} MODULE EXCLUDE_FROM_ALL ${name}.c)
    target_include_directories(${name} SYSTEM PRIVATE
                               $<TARGET_PROPERTY:slurm::api,INTERFACE_INCLUDE_DIRECTORIES>)
    add_to_benchmarks(${name})
  endforeach()
  foreach(name busy_stream fetch_queue write_stream)
    add_executable(${name} EXCLUDE_FROM_ALL ${name}.c)
    target_link_libraries(${name} PRIVATE slurm::api)
    add_to_benchmarks(${name})
  endforeach()
endif()
