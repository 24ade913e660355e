# TALLVEC_ROUNDING_FLAGS: refuses flags that would change how the libraries round, or treat NaN.
# Linking counts too: there, -ffast-math turns on flush-to-zero for the whole process.
AC_DEFUN([TALLVEC_ROUNDING_FLAGS], [
for variable in CC CPPFLAGS CFLAGS FC FCFLAGS LDFLAGS NVCC NVCCFLAGS NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS; do
  eval "flags=\$$variable"
  # nvcc takes an option with one dash or two, and its value after a space or an equals sign.
  words=$(AS_ECHO([" $flags "]) | tr -s ',= \t\n' ' ' | sed 's/ --/ -/g; s/ \(@<:@^-@:>@\)/=\1/g')
  for flag in -Ofast -ffast-math -funsafe-math-optimizations -ffinite-math-only -fassociative-math \
      -freciprocal-math -fno-signed-zeros -ffp-contract=fast -ffp-contract=on -ffp-model=fast \
      -ffp-model=precise -mfpmath=387 -mdaz-ftz \
      -use_fast_math -fmad=true -ftz=true -prec-div=false -prec-sqrt=false; do
    AS_CASE([$words], [*" $flag"@<:@\ =@:>@*],
      [AC_MSG_ERROR([$variable has $flag, which breaks the rules for NaN and rounding (docs/numerics.md)])])
  done
done
])
