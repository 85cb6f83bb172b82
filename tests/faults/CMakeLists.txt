# The injector takes malloc's place, as the sanitizers do.
if(NOT WEFT_OPENCL_INCLUDE_DIR OR CMAKE_C_FLAGS MATCHES "-fsanitize")
  return()
endif()
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_library(faults_inject SHARED inject.c memory.c pages.c files.c drivers.c)
target_include_directories(faults_inject PRIVATE ${PROJECT_SOURCE_DIR}/src
                                                 ${PROJECT_SOURCE_DIR}/include)
target_include_directories(faults_inject SYSTEM PRIVATE ${WEFT_OPENCL_INCLUDE_DIR})
target_compile_options(faults_inject PRIVATE -fno-builtin)

add_executable(faults_tour)
# Ahead of libweft, whose wrappers would hide who called.
target_link_libraries(faults_tour PRIVATE faults_inject)
weft_add_kernels(faults_tour tour.c)
target_compile_options(faults_tour PRIVATE -O0 -UNDEBUG)

# Where a run is slow, only some calls are tried. FAULT_STRIDE=1 tries all.
set(tour ${here}/tour.sh $<TARGET_FILE:faults_tour>)
weft_test_on_devices(faults_tour DEVICES openmp COMMAND ${tour} memory:1 file:11)
weft_test_on_devices(faults_tour DEVICES check COMMAND ${tour} memory:7 pages:2)
weft_test_on_devices(faults_tour DEVICES opencl COMMAND ${tour} memory:17 driver:11)

add_library(faults_cuda SHARED ../cuda/mock.c)
set_target_properties(faults_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}/mock>)
target_include_directories(faults_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src
                                               ${PROJECT_SOURCE_DIR}/include)
target_compile_options(faults_cuda PRIVATE -Wno-unused-parameter)
weft_test_on_devices(faults_tour_on_mock DEVICES cuda COMMAND
  env LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/mock FAULT_KERNELS_ARE_MOCK=1
  ${tour} memory:17 driver:7)

if(TARGET weft-hydro)
  set(hydro ${here}/hydro.sh $<TARGET_FILE:weft-hydro> $<TARGET_FILE:faults_inject>)
  weft_test_on_devices(faults_hydro DEVICES serial COMMAND ${hydro} memory:19 file:3)
  weft_test_on_devices(faults_hydro DEVICES opencl COMMAND ${hydro} driver:23)
  set_tests_properties(faults_hydro.opencl PROPERTIES DEPENDS hydro.answers.opencl)
  weft_test_on_devices(faults_kills DEVICES serial COMMAND ${here}/kills.sh $<TARGET_FILE:weft-hydro>)
endif()
