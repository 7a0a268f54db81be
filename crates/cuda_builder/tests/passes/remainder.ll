; CHECK: %a = call float @__nv_fmodf(float %x, float 3.0)
; CHECK: %b = call double @__nv_fmod(double 1.0, double %y)
define void @f(float %x, double %y) {
  %a = frem float %x, 3.0
  %b = frem nsz double 1.0, %y
  ret void
}
declare float @__nv_fmodf(float, float)
declare double @__nv_fmod(double, double)
