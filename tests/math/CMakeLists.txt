# The maths library against MPFR. These are a quick sample; docs/math.md has the long runs.
find_package(OpenMP COMPONENTS C)
pkg_check_modules(WEFT_MPFR QUIET IMPORTED_TARGET mpfr)
if(WEFT_MPFR_FOUND AND OpenMP_C_FOUND)
  add_executable(weft-check-math arguments.c check.c oracle.c)
  target_link_libraries(weft-check-math PRIVATE weft PkgConfig::WEFT_MPFR OpenMP::OpenMP_C
                                                ${CMAKE_DL_LIBS})
  target_compile_options(weft-check-math PRIVATE -O3)
  foreach(subject f32 f64 f32_fused f64_fused)
    set(target math_subject_${subject})
    string(SUBSTRING ${subject} 1 2 width)
    add_library(${target} OBJECT subject.c)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${target} PRIVATE weft PkgConfig::WEFT_MPFR)
    target_compile_definitions(${target} PRIVATE LANES=1 WEFT_MATH_WIDTH=${width}
                                                 SUBJECT=subject_${subject})
    if(subject MATCHES fused)
      # As a GPU's compiler has it under -ffp-contract=fast.
      target_compile_options(${target} PRIVATE -O2 -DFUSED -ffp-contract=fast)
      if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
        target_compile_options(${target} PRIVATE -mfma)
      endif()
    else()
      target_compile_options(${target} PRIVATE -O1 -ftree-vectorize -ffp-contract=off)
    endif()
    target_link_libraries(weft-check-math PRIVATE ${target})
  endforeach()
  add_test(NAME math_against_mpfr
           COMMAND weft-check-math --special --examined=1000 --hard=1000 --seeded=20000)
  add_test(NAME math_of_floats COMMAND weft-check-math --floats=4096 expf logf sinf asinf erfcf)
  set_tests_properties(math_against_mpfr math_of_floats PROPERTIES ENVIRONMENT
                       OMP_WAIT_POLICY=passive)
else()
  add_test(NAME math_against_mpfr COMMAND sh -c "echo 'MPFR or OpenMP was not found'; exit 77")
endif()

add_test(NAME math_constants_are_current COMMAND sh -c
         "/usr/bin/python3 -c 'import mpmath' || { echo 'mpmath was not found'; exit 77; }; \"$0\" --check"
         ${PROJECT_SOURCE_DIR}/src/devicelib/math/generate.py)
set_tests_properties(math_against_mpfr math_constants_are_current PROPERTIES SKIP_RETURN_CODE 77)
