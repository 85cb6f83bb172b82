# weft_use_loops(targets...) builds those targets with -fweft-loops: weftcc stands in front of the
# project's own compiler, and of its launcher, for their C and Fortran files and for their links.
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# A launcher cannot be a generator expression before CMake 3.25.
function(_weft_find_weftcc result)
  get_target_property(is_imported weft::weftcc IMPORTED)
  if(WEFT_NATIVE_WEFTCC)
    set(program "${WEFT_NATIVE_WEFTCC}")
  elseif(is_imported)
    get_target_property(program weft::weftcc LOCATION)
  else()
    set(program "${weft_BINARY_DIR}/bin/weftcc")
  endif()
  set(${result} "${program}" PARENT_SCOPE)
endfunction()

function(_weft_stand_in_front target language role)
  _weft_find_weftcc(program)
  get_property(launcher TARGET ${target} PROPERTY ${language}_${role}_LAUNCHER)
  separate_arguments(arguments UNIX_COMMAND "${CMAKE_${language}_COMPILER_ARG1}")
  set(compiler ${launcher} cc ${arguments})
  list(LENGTH compiler count)
  set_property(TARGET ${target} PROPERTY ${language}_${role}_LAUNCHER
               "${program}" -fweft-loops --compiler-words=${count} ${launcher})
endfunction()

# Runs at the end of the whole project, and after the kernel files have taken the user's launcher.
function(_weft_settle_loops target)
  _weft_stand_in_front(${target} C COMPILER)
  _weft_stand_in_front(${target} Fortran COMPILER)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  get_target_property(type ${target} TYPE)
  if(NOT Fortran IN_LIST languages)
    _weft_stand_in_front(${target} C LINKER)
    _weft_stand_in_front(${target} CXX LINKER)
  elseif(NOT type STREQUAL "STATIC_LIBRARY")
    # Fortran's links have no launcher of their own. This one serves any language, and would serve ar.
    _weft_find_weftcc(program)
    set_property(TARGET ${target} PROPERTY RULE_LAUNCH_LINK
                 "\"${program}\" -fweft-loops --compiler-words=1")
  endif()
endfunction()

function(_weft_defer_loops target)
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _weft_settle_loops ${target})")
endfunction()

function(weft_use_loops)
  foreach(target IN LISTS ARGN)
    get_property(is_known TARGET ${target} PROPERTY WEFT_LOOPS)
    if(NOT is_known)
      set_property(TARGET ${target} PROPERTY WEFT_LOOPS TRUE)
      add_dependencies(${target} weft::weftcc)
      _weft_link(${target} weft::loops weft::weft)
      cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==]
                                               CALL _weft_defer_loops ${target})")
    endif()
  endforeach()
endfunction()

cmake_policy(POP)
