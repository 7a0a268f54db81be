define void @f(float %x, double %y) {
  %a = fptoui float %x to i1
  %b = fptosi double %y to i1
  %c = fptoui float %x to i16
  ret void
}

; AFTER
define void @f(float %0, double %1) {
2:
  %3 = fcmp oge float %0, 1.0
  %4 = fcmp ole double %1, -1.0
  %5 = fptoui float %0 to i16
  ret void
}
