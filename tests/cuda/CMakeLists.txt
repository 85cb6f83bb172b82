# What can be tested of the cuda back end without a GPU. With one, every suite runs on it too.

weft_add_device_test(gpu_shapes KERNELS shapes.c DEVICES opencl cuda hip)

# Two mock drivers, each alone in a folder for LD_LIBRARY_PATH.
foreach(mock mock lacking)
  add_library(cuda_${mock} SHARED mock.c)
  target_include_directories(cuda_${mock} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(cuda_${mock} PRIVATE -Wno-unused-parameter)
  set_target_properties(cuda_${mock} PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${mock})
endforeach()
target_compile_definitions(cuda_lacking PRIVATE MOCK_LACKS_A_SYMBOL)
add_test(NAME cuda_discovery
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/discovery.sh $<TARGET_FILE:weft-cli>
                 $<TARGET_FILE_DIR:cuda_mock> $<TARGET_FILE_DIR:cuda_lacking>)

# It links the mock, so the back end's dlopen finds that, and a real driver must not come first.
add_library(mock_gpu_kernels STATIC)
weft_add_kernels(mock_gpu_kernels kernels.c)
target_include_directories(mock_gpu_kernels PUBLIC .)
target_link_libraries(mock_gpu_kernels PUBLIC weft_test_harness cuda_mock)
target_link_options(mock_gpu_kernels INTERFACE LINKER:--disable-new-dtags)

add_executable(cuda_variants variants.c)
target_link_libraries(cuda_variants PRIVATE mock_gpu_kernels)
add_test(NAME cuda_variants COMMAND cuda_variants)
set_tests_properties(cuda_variants PROPERTIES ENVIRONMENT
                     "WEFT_DEVICE=cuda;WEFT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")

# mock_compiler(MAJOR MINOR SOVERSION TARGETS) builds nvrtcMAJOR.MINOR/lib/libnvrtc.so.SOVERSION.
function(mock_compiler major minor soversion targets)
  set(target cuda_nvrtc_${major}_${minor})
  add_library(${target} SHARED mock_compiler.c)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${target} PRIVATE -Wno-unused-parameter)
  target_compile_definitions(${target} PRIVATE MOCK_MAJOR=${major} MOCK_MINOR=${minor}
                                               MOCK_TARGETS=${targets})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME nvrtc SOVERSION ${soversion}
                        LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}/nvrtc${major}.${minor}/lib>)
  add_dependencies(cuda_launch ${target})
endfunction()

add_executable(cuda_launch launch.c)
target_link_libraries(cuda_launch PRIVATE mock_gpu_kernels)
mock_compiler(11 2 11.2 35,37,50,52,53,60,61,62,70,72,75,80,86)
mock_compiler(11 4 11.2 35,37,50,52,53,60,61,62,70,72,75,80,86,87)
mock_compiler(12 9 12 50,52,53,60,61,62,70,72,75,80,86,87,89,90,100,101,103,120,121)
mock_compiler(13 0 13 75,80,86,87,88,89,90,100,103,110,120,121)
add_test(NAME cuda_compilers
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/compilers.sh $<TARGET_FILE:cuda_launch>
                 ${CMAKE_CURRENT_BINARY_DIR} $<TARGET_FILE:vendor_hider>)

# It runs either vendor's compiler with the back end's own code, so it is linked from its objects.
find_package(Threads REQUIRED)
find_package(OpenMP COMPONENTS C)
add_executable(gpu_compile compile.c $<TARGET_OBJECTS:weft>)
target_include_directories(gpu_compile PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gpu_compile PRIVATE $<TARGET_PROPERTY:weft,LINK_LIBRARIES>)
add_dependencies(gpu_compile weft)

add_executable(gpu_jit jit.c $<TARGET_OBJECTS:weft>)
target_include_directories(gpu_jit PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(gpu_jit PRIVATE LOCALES="${PROJECT_BINARY_DIR}/tests/runtime/locales")
target_link_libraries(gpu_jit PRIVATE $<TARGET_PROPERTY:weft,LINK_LIBRARIES> PkgConfig::cmocka)
target_link_options(gpu_jit PRIVATE LINKER:--wrap=malloc,--wrap=realloc,--wrap=free)
add_dependencies(gpu_jit weft)
add_test(NAME gpu_jit COMMAND gpu_jit)

# Adds a test for each file of kernels, that they all compile for this GPU.
function(weft_test_compiles backend architecture)
  get_property(files GLOBAL PROPERTY WEFT_TEST_KERNEL_FILES)
  list(FILTER files INCLUDE REGEX "/tests/(conformance|language|cuda)/")
  list(REMOVE_DUPLICATES files)
  foreach(file IN LISTS files)
    string(REGEX REPLACE ".*/(.*)/(.*)\\.c$" "${backend}_compiles_\\1_\\2" test "${file}")
    add_test(NAME ${test}
             COMMAND sh ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compiles.sh $<TARGET_FILE:gpu_compile>
                     ${architecture} $<TARGET_FILE:weftcc> -D_GNU_SOURCE
                     -I${PROJECT_SOURCE_DIR}/tests/harness ${file})
    set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

weft_test_compiles(cuda sm_80)
set_tests_properties(cuda_discovery cuda_variants PROPERTIES SKIP_RETURN_CODE 77)
