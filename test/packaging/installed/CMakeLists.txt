# A user's project, with a program for each of the installed targets.
cmake_minimum_required(VERSION 3.13)
project(installed_use C CXX)
find_package(tallvec 0.1 REQUIRED COMPONENTS solver psblas OPTIONAL_COMPONENTS fortran)

function(add_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

set(examples ${CMAKE_CURRENT_SOURCE_DIR}/../../../examples)
add_program(first_steps ${examples}/01_first_steps.c tallvec::tallvec)
add_program(psblas ${examples}/02_psblas_routines.c tallvec::psblas)
add_program(cxx program.cpp tallvec::solver tallvec::psblas)
if(tallvec_fortran_FOUND)
  enable_language(Fortran)
  add_program(fortran ${examples}/${FORTRAN_EXAMPLE} tallvec::fortran)
endif()
