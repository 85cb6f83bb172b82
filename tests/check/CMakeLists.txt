foreach(subject faults host)
  weft_add_device_test(check_${subject} DEVICES check)
  weft_add_kernels(check_${subject} ${subject}.c)
  # Some kernels are wrong on purpose, in ways that compilers warn of.
  target_compile_options(check_${subject} PRIVATE -w -UNDEBUG)
endforeach()
# One is built for a debugger, and the other as most programs are.
target_compile_options(check_host PRIVATE -O0)
