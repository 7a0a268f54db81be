define void @f(float %x, double %y) {
  %a = frem float %x, 3.0
  %b = frem nsz double 1.0, %y
  ret void
}
declare float @__nv_fmodf(float, float)
declare double @__nv_fmod(double, double)

; AFTER
define void @f(float %0, double %1) {
2:
  %3 = call float @__nv_fmodf(float %0, float 3.0)
  %4 = call double @__nv_fmod(double 1.0, double %1)
  ret void
}
declare float @__nv_fmodf(float, float)
declare double @__nv_fmod(double, double)
