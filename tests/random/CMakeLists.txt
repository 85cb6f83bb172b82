# A quick, fixed set of random kernels. The script builds them itself, with GCC and Clang beside it.
find_package(Python3 COMPONENTS Interpreter)
find_program(WEFT_RANDOM_GCC gcc)
find_program(WEFT_RANDOM_CLANG NAMES clang-19 clang-18 clang-17 clang)

set(random_kernels ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/random_kernels.py
                   --gcc ${WEFT_RANDOM_GCC} --clang ${WEFT_RANDOM_CLANG})

add_test(NAME random_kernels
         COMMAND ${random_kernels} --weftcc $<TARGET_FILE:weftcc> --work work --count 40 --batch 40
                 --no-shrink --devices serial openmp avx2 baseline opencl cuda)
set_tests_properties(random_kernels PROPERTIES TIMEOUT 600 ENVIRONMENT OMP_WAIT_POLICY=passive)
if(NOT Python3_FOUND OR NOT WEFT_RANDOM_GCC OR NOT WEFT_RANDOM_CLANG)
  set_tests_properties(random_kernels PROPERTIES DISABLED ON)
endif()

# Whole programs with directives, under `weft wrap`.
add_test(NAME random_programs
         COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/random_programs.py --work programs --flag=-O2
                 --weft ${PROJECT_BINARY_DIR}/bin/weft --count 10 --devices openmp check)
set_tests_properties(random_programs PROPERTIES TIMEOUT 600 ENVIRONMENT OMP_WAIT_POLICY=passive)

# For the compiler's warnings and the linter; the script compiles its own copy.
add_library(random_compare OBJECT compare.c)
target_link_libraries(random_compare PRIVATE weft)
set_target_properties(random_compare PROPERTIES C_EXTENSIONS ON)

option(WEFT_PLANTED_FAULTS "Build compilers with faults, for the random kernels to find" OFF)
if(WEFT_PLANTED_FAULTS)
  include(planted.cmake)
endif()
