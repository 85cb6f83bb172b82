# A script: finds the command in ${build}/compile_commands.json that has ${mark}, and writes its flags
# to the response file ${output}, if they have changed. The command is never split into a list, which
# would not survive its semicolons: CMake's quotes and backslashes are those of a response file.
cmake_minimum_required(VERSION 3.22)

set(word "(\"[^\"]*\"|[^ ]+)")

# The file is too large to parse as a whole for each kernel file, and has each command on one line.
function(find_command)
  set(path "${build}/compile_commands.json")
  set(text "")
  if(EXISTS "${path}")
    file(READ "${path}" text)
  endif()
  string(FIND "${text}" " ${mark}" at)
  if(at EQUAL -1)
    message(FATAL_ERROR "Kernel files take their flags from ${path}, which has been moved or "
                        "replaced; run cmake again, and then copy that file rather than move it")
  endif()
  string(SUBSTRING "${text}" 0 ${at} before)
  string(FIND "${before}" "\n" start REVERSE)
  string(SUBSTRING "${text}" ${start} -1 text)
  string(REGEX MATCH "\"command\":[^\n]*\"" line "${text}")
  string(JSON command GET "{${line}}" command)
  set(command "${command}" PARENT_SCOPE)
endfunction()

# Takes away the compiler, the mark and the files.
function(keep_flags_alone)
  string(REGEX MATCH "^ *${word} +(.*) -o ${word} +-c ${word} *$" whole "${command}")
  set(flags "${CMAKE_MATCH_2}")
  string(STRIP "${compiler_arguments}" compiler_arguments)
  string(LENGTH "${compiler_arguments}" length)
  string(SUBSTRING "${flags}" ${length} -1 flags)
  string(REPLACE "${mark}" "" flags "${flags}")
  string(REPLACE "\\$$" "\\$" flags "${flags}") # doubled for Make or Ninja
  set(flags "${flags}" PARENT_SCOPE)
endfunction()

# A precompiled header fits neither libclang nor weftcc's flags, and is built later. Its text is used,
# as a copy, beside which no compiler finds the precompiled one. A new text gets a new name.
function(include_precompiled_header_as_text)
  string(REGEX REPLACE " -Xclang -include-pch -Xclang ${word} -Xclang -include -Xclang " " -include "
         flags "${flags}")
  if(flags MATCHES " -include (\"([^\"]*/cmake_pch\\.h)\"|([^ ]*/cmake_pch\\.h))")
    set(flag "${CMAKE_MATCH_0}")
    set(header "${CMAKE_MATCH_2}${CMAKE_MATCH_3}")
    file(MD5 "${header}" key)
    get_filename_component(folder "${output}" DIRECTORY)
    get_filename_component(name "${output}" NAME_WLE)
    configure_file("${header}" "${folder}/${name}.${key}.h" COPYONLY)
    string(REPLACE "${flag}" " -include \"${folder}/${name}.${key}.h\"" flags "${flags}")
  endif()
  set(flags "${flags}" PARENT_SCOPE)
endfunction()

find_command()
keep_flags_alone()
include_precompiled_header_as_text()
file(CONFIGURE OUTPUT "${output}" CONTENT "@flags@\n" @ONLY)
