# Turns Fortran on if there is a compiler. As a subproject, Weft follows its parent's languages.
if(PROJECT_IS_TOP_LEVEL OR CMAKE_Fortran_COMPILER_LOADED)
  option(WEFT_FORTRAN "Build the Fortran modules, if there is a compiler" ON)
endif()
if(WEFT_FORTRAN)
  _weft_check_language(Fortran)
endif()
if(WEFT_FORTRAN AND CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  set(gfortran "$<COMPILE_LANG_AND_ID:Fortran,GNU>")
  add_compile_options("$<${gfortran}:-std=f2018;-Wall;-Wextra>"
                      "$<$<AND:${gfortran},$<BOOL:${WEFT_WERROR}>>:-Werror>")
  list(APPEND parts src/bindings/fortran)
endif()
