; CHECK: %a = fcmp oge float %x, 1.0
; CHECK: %b = fcmp ole double %y, -1.0
; CHECK: %c = fptoui float %x to i16
define void @f(float %x, double %y) {
  %a = fptoui float %x to i1
  %b = fptosi double %y to i1
  %c = fptoui float %x to i16
  ret void
}
