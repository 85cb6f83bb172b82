include(programs.cmake)
weft_add_loop_tests(loops)
