# weft_add_kernels(target files...) builds kernel files into a target, with the flags that CMake would
# compile them with, and links it with libweft. Their headers exist before its other sources compile,
# and their folder is on the include path of the target and of those that link it.
#
# Only CMake knows those flags. So each kernel file has an empty stand-in among the target's sources,
# and a build step takes the stand-in's command from compile_commands.json; see kernel_flags.cmake.
#
# A target with Fortran sources also gets a module of launchers for each file, and weft::fortran.
# The word FORTRAN among the files asks for that in a library that has kernels alone. The word
# FAST_MATH gives the files of that call -fweft-math=fast, which the C compiler would refuse.

# Functions keep the policies under which they are defined, whatever the caller's are.
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# Sets `stand_in`, and the `mark` by which its command is found. -w is for a forced include, of which
# it uses nothing.
function(_weft_stand_in target source)
  get_target_property(home ${target} BINARY_DIR)
  get_filename_component(name "${source}" NAME_WLE)
  string(MD5 key "${target}/${name}")
  set(stand_in "${home}/${target}.weft/${name}.weft.c" PARENT_SCOPE)
  set(mark "-DWEFT_STAND_IN=${key}$<MAKE_C_IDENTIFIER:$<CONFIG>> -w" PARENT_SCOPE)
endfunction()

# Adds the stand-in, and the step that writes its flags to the response file `flags`.
function(_weft_write_flags target source flags)
  _weft_stand_in(${target} "${source}")
  file(CONFIGURE OUTPUT "${stand_in}" CONTENT "typedef int weft_stand_in;\n")
  target_sources(${target} PRIVATE "${stand_in}")
  # Any run of CMake may change the flags.
  file(TOUCH "${stand_in}.configured")
  get_filename_component(name "${source}" NAME)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernel_flags.cmake")
  add_custom_command(OUTPUT "${flags}"
                     COMMAND "${CMAKE_COMMAND}" "-Dbuild=${CMAKE_BINARY_DIR}" "-Dmark=${mark}"
                             "-Dcompiler_arguments=${CMAKE_C_COMPILER_ARG1}" "-Doutput=${flags}"
                             -P "${script}"
                     DEPENDS "${stand_in}.configured" "${script}"
                     COMMENT "Checking the flags of ${name}" VERBATIM)
endfunction()

function(_weft_copy_source_properties target source)
  _weft_stand_in(${target} "${source}")
  set(properties COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS INCLUDE_DIRECTORIES
                 SKIP_PRECOMPILE_HEADERS)
  foreach(config IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER "COMPILE_DEFINITIONS_${config}" property)
    list(APPEND properties ${property})
  endforeach()
  set(scope TARGET_DIRECTORY ${target})
  foreach(property IN LISTS properties)
    get_property(value SOURCE "${source}" ${scope} PROPERTY ${property})
    if(property STREQUAL "COMPILE_FLAGS")
      string(APPEND value " ${mark}")
    endif()
    if(NOT "${value}" STREQUAL "")
      set_property(SOURCE "${stand_in}" ${scope} PROPERTY ${property} "${value}")
    endif()
  endforeach()
  set_property(SOURCE "${stand_in}" ${scope} PROPERTY SKIP_UNITY_BUILD_INCLUSION TRUE)
endfunction()

# Sets `weftcc` to the command for a kernel file, `flags` to its response file, and `place` to where
# CMake runs compilers. Also sets `program`; a cross build needs one that runs here.
function(_weft_command target folder source)
  get_filename_component(name "${source}" NAME_WLE)
  set(flags "${folder}/${name}.weft.rsp")
  set(program "$<TARGET_FILE:weft::weftcc>")
  if(WEFT_NATIVE_WEFTCC)
    set(program "${WEFT_NATIVE_WEFTCC}")
  endif()
  set(place "${CMAKE_CURRENT_BINARY_DIR}")
  if(CMAKE_GENERATOR MATCHES Ninja)
    set(place "${CMAKE_BINARY_DIR}")
  endif()
  set(launcher "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},WEFT_LAUNCHER>>")
  set(launcher "$<$<BOOL:${launcher}>:\"$<JOIN:${launcher},\" \">\" >")
  set(weftcc "${CMAKE_COMMAND}" -E env
             "WEFT_CC=${launcher}\"${CMAKE_C_COMPILER}\" ${CMAKE_C_COMPILER_ARG1}"
             "${program}" "-f$<IF:$<BOOL:$<TARGET_PROPERTY:${target},WEFT_LOOPS>>,,no->weft-loops"
             "@${flags}")
  foreach(result weftcc flags place program)
    set(${result} "${${result}}" PARENT_SCOPE)
  endforeach()
endfunction()

# compile_commands.json leaves launchers out. A rule with <PLACEHOLDERS> fits only CMake's commands.
function(_weft_find_launcher target)
  get_property(rule TARGET ${target} PROPERTY RULE_LAUNCH_COMPILE)
  get_property(launcher TARGET ${target} PROPERTY C_COMPILER_LAUNCHER)
  if(NOT "${rule}" MATCHES "<")
    separate_arguments(rule UNIX_COMMAND "${rule}")
    list(PREPEND launcher ${rule})
  endif()
  string(REGEX REPLACE "([\"\\])" "\\\\\\1" launcher "${launcher}")
  set_property(TARGET ${target} PROPERTY WEFT_LAUNCHER "${launcher}")
endfunction()

# As target_link_libraries(PUBLIC), without fixing which of its two forms the caller may use.
function(_weft_link target)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${ARGN})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${ARGN})
endfunction()

function(_weft_prepare_target target folder)
  add_custom_target(${target}_weft_headers)
  add_dependencies(${target} ${target}_weft_headers)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  set(libraries weft::weft)
  if(TARGET weft::algorithms AND NOT PROJECT_NAME STREQUAL "weft")
    list(PREPEND libraries weft::algorithms)
  endif()
  _weft_link(${target} ${libraries})
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _weft_finish_target ${target} [==[${folder}]==])")
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==]
                                           CALL _weft_settle_target ${target})")
  if(WEFT_OFFLOAD_FLAGS)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C>:SHELL:${WEFT_OFFLOAD_FLAGS}>")
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
      target_link_options(${target} INTERFACE "SHELL:${WEFT_OFFLOAD_FLAGS}")
    else()
      target_link_options(${target} PRIVATE "SHELL:${WEFT_OFFLOAD_FLAGS}")
    endif()
  endif()
endfunction()

# Writes one text from a kernel file, before the target compiles. The text keeps its time when it is
# unchanged, so a stamp records that it is up to date.
function(_weft_write_text target folder source option output)
  _weft_command(${target} "${folder}" "${source}")
  get_filename_component(name "${output}" NAME)
  add_custom_command(OUTPUT "${output}.stamp" BYPRODUCTS "${output}"
                     COMMAND ${weftcc} ${option} "${source}" -o "${output}"
                             -MD -MF "${output}.d" -MQ "${output}.stamp"
                     COMMAND "${CMAKE_COMMAND}" -E touch "${output}.stamp"
                     DEPENDS "${source}" "${program}" "${flags}" DEPFILE "${output}.d"
                     WORKING_DIRECTORY "${place}" COMMENT "Writing ${name}" VERBATIM)
  target_sources(${target}_weft_headers PRIVATE "${output}.stamp")
endfunction()

function(_weft_has_fortran result target)
  get_property(found TARGET ${target} PROPERTY WEFT_FORTRAN)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  foreach(source IN LISTS sources)
    if(source MATCHES "\\.([^.>]+)>*$" AND CMAKE_MATCH_1 IN_LIST CMAKE_Fortran_SOURCE_FILE_EXTENSIONS)
      set(found TRUE)
    endif()
  endforeach()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

function(_weft_add_modules target folder)
  _weft_has_fortran(has_fortran ${target})
  if(NOT has_fortran)
    return()
  elseif(NOT CMAKE_Fortran_COMPILER_LOADED)
    message(FATAL_ERROR "weft_add_kernels: ${target} needs Fortran among the project's LANGUAGES")
  elseif(NOT TARGET weft::fortran)
    message(FATAL_ERROR "weft_add_kernels: ${target} is for Fortran, but this Weft was built "
                        "without it; build Weft again with FC=${CMAKE_Fortran_COMPILER}")
  endif()
  get_property(sources TARGET ${target} PROPERTY WEFT_KERNEL_SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WLE)
    _weft_write_text(${target} "${folder}" "${source}" --fortran "${folder}/${name}.weft.f90")
    target_sources(${target} PRIVATE "${folder}/${name}.weft.f90")
    set_source_files_properties("${folder}/${name}.weft.f90" PROPERTIES Fortran_FORMAT FREE)
  endforeach()
  # Two targets of one folder may build the same kernel file at once.
  get_property(modules TARGET ${target} PROPERTY Fortran_MODULE_DIRECTORY)
  if(NOT modules)
    set(modules "${target}.weft/modules")
  endif()
  get_filename_component(modules "${modules}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  file(MAKE_DIRECTORY "${modules}")
  set_property(TARGET ${target} PROPERTY Fortran_MODULE_DIRECTORY "${modules}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${modules}>")
  _weft_link(${target} weft::fortran)
endfunction()

# As CMake finds a source: a relative path may also name a generated file in the build's folder.
function(_weft_locate result file)
  get_filename_component(source "${file}" ABSOLUTE)
  get_filename_component(built "${file}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  if(NOT EXISTS "${source}")
    get_property(is_generated SOURCE "${built}" PROPERTY GENERATED)
    if(is_generated OR EXISTS "${built}")
      set(source "${built}")
    endif()
  endif()
  set(${result} "${source}" PARENT_SCOPE)
endfunction()

# A kernel file that is also among the target's sources, as after a glob, would be linked twice.
function(_weft_drop_kernel_sources target)
  get_property(kernels TARGET ${target} PROPERTY WEFT_KERNEL_SOURCES)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  foreach(file IN LISTS sources)
    _weft_locate(source "${file}")
    if(source IN_LIST kernels)
      list(REMOVE_ITEM sources "${file}")
      set_property(TARGET ${target} PROPERTY SOURCES "${sources}")
    endif()
  endforeach()
endfunction()

# A kernel file may include the target's generated headers, and what its OBJECT_DEPENDS names.
function(_weft_wait_for_files target folder)
  get_property(files TARGET ${target} PROPERTY SOURCES)
  list(FILTER files INCLUDE REGEX "\\.(h|hh|hpp|inc|inl|def)$")
  set(generated "")
  foreach(file IN LISTS files)
    _weft_locate(header "${file}")
    get_property(is_generated SOURCE "${header}" PROPERTY GENERATED)
    if(is_generated AND NOT header MATCHES "\\.weft\\.h$")
      list(APPEND generated "${header}")
    endif()
  endforeach()
  _weft_has_fortran(has_fortran ${target})
  get_property(sources TARGET ${target} PROPERTY WEFT_KERNEL_SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WLE)
    get_property(named SOURCE "${source}" PROPERTY OBJECT_DEPENDS)
    set(outputs "${name}.weft.h.stamp" "${name}.o")
    if(has_fortran)
      list(APPEND outputs "${name}.weft.f90.stamp")
    endif()
    foreach(output IN LISTS outputs)
      add_custom_command(OUTPUT "${folder}/${output}" APPEND DEPENDS ${generated} ${named})
    endforeach()
  endforeach()
endfunction()

# It may also include what the target's dependencies and libraries generate. Static libraries that
# link each other cannot wait for each other.
function(_weft_wait_for_targets target)
  get_property(awaited TARGET ${target} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
  list(REMOVE_ITEM awaited ${target}_weft_headers)
  get_property(pending TARGET ${target} PROPERTY LINK_LIBRARIES)
  set(linked "")
  while(NOT "${pending}" STREQUAL "")
    list(POP_FRONT pending library)
    string(REGEX REPLACE "^\\$<(BUILD_INTERFACE|LINK_ONLY):(.*)>$" "\\2" library "${library}")
    if(TARGET "${library}")
      get_property(original TARGET ${library} PROPERTY ALIASED_TARGET)
      if(original)
        set(library ${original})
      endif()
      if(NOT library IN_LIST linked)
        list(APPEND linked ${library})
        get_property(inner TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
        list(APPEND pending ${inner})
      endif()
    endif()
  endwhile()
  if(NOT target IN_LIST linked)
    list(APPEND awaited ${linked})
  endif()
  if(awaited)
    add_dependencies(${target}_weft_headers ${awaited})
  endif()
endfunction()

# Runs at the end of the target's folder, the last place where its build steps can be changed.
function(_weft_finish_target target folder)
  _weft_drop_kernel_sources(${target})
  _weft_add_modules(${target} "${folder}")
  _weft_wait_for_files(${target} "${folder}")
endfunction()

# Runs at the end of the whole project, since any folder may set a target's properties.
function(_weft_settle_target target)
  set_property(TARGET ${target} PROPERTY EXPORT_COMPILE_COMMANDS TRUE)
  get_property(sources TARGET ${target} PROPERTY WEFT_KERNEL_SOURCES)
  foreach(source IN LISTS sources)
    _weft_copy_source_properties(${target} "${source}")
  endforeach()
  _weft_find_launcher(${target})
  _weft_wait_for_targets(${target})
endfunction()

function(weft_add_kernels target)
  if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "weft_add_kernels: kernels are C; add C to the project's LANGUAGES")
  endif()
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "OBJECT_LIBRARY" OR type STREQUAL "INTERFACE_LIBRARY")
    message(FATAL_ERROR "weft_add_kernels: ${target} cannot hold objects; make it a STATIC library")
  endif()
  get_target_property(home ${target} BINARY_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_BINARY_DIR)
    message(FATAL_ERROR "weft_add_kernels: call it in the folder that creates ${target}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.weft")
  if(CMAKE_CONFIGURATION_TYPES)
    string(APPEND folder "/$<CONFIG>")
  endif()
  get_property(names TARGET ${target} PROPERTY WEFT_KERNEL_NAMES)
  if(NOT names)
    _weft_prepare_target(${target} "${folder}")
  endif()
  get_property(support GLOBAL PROPERTY WEFT_SUPPORT_HEADERS)

  cmake_parse_arguments(arg "FORTRAN;FAST_MATH" "" "" ${ARGN})
  if(arg_FORTRAN)
    set_property(TARGET ${target} PROPERTY WEFT_FORTRAN TRUE)
  endif()
  set(math "")
  if(arg_FAST_MATH)
    set(math -fweft-math=fast)
  endif()
  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    _weft_locate(source "${file}")
    _weft_command(${target} "${folder}" "${source}")
    get_filename_component(name "${file}" NAME_WLE)
    if(name IN_LIST names)
      message(FATAL_ERROR "weft_add_kernels: two files of ${target} would write ${name}.weft.h")
    endif()
    list(APPEND names "${name}")
    set(base "${folder}/${name}")
    _weft_write_flags(${target} "${source}" "${flags}")
    _weft_write_text(${target} "${folder}" "${source}" --header "${base}.weft.h")
    set_property(TARGET ${target} APPEND PROPERTY WEFT_KERNEL_SOURCES "${source}")
    set_property(GLOBAL APPEND PROPERTY WEFT_KERNEL_FILES "${source}\t${flags}")
    # A kernel file may include any of its target's headers.
    add_custom_command(OUTPUT "${base}.o"
                       COMMAND ${weftcc} ${math} -c "${source}" -o "${base}.o" -MD -MF "${base}.d"
                       DEPENDS "${source}" "${program}" "${flags}" ${support} ${target}_weft_headers
                       DEPFILE "${base}.d" WORKING_DIRECTORY "${place}"
                       COMMENT "Building kernels ${file}" VERBATIM)
    target_sources(${target} PRIVATE "${base}.o")
  endforeach()
  set_property(TARGET ${target} PROPERTY WEFT_KERNEL_NAMES "${names}")
endfunction()

cmake_policy(POP)

include("${CMAKE_CURRENT_LIST_DIR}/loops.cmake")
