define void @f(float %x, double %y) {
  %a = call float @llvm.sin.f32(float %x)
  %b = call double @llvm.powi.f64.i32(double %y, i32 3)
  %c = call i128 @llvm.fptoui.sat.i128.f32(float %x)
  %d = call float @llvm.sqrt.f32(float %x)
  ret void
}
declare float @__nv_sinf(float)
declare double @__nv_powi(double, i32)
declare i128 @__cuda_builder.fptoui.sat.i128.f32(float)

; AFTER
define void @f(float %0, double %1) {
2:
  %3 = call float @__nv_sinf(float %0)
  %4 = call double @__nv_powi(double %1, i32 3)
  %5 = call i128 @__cuda_builder.fptoui.sat.i128.f32(float %0)
  %6 = call float @llvm.sqrt.f32(float %0)
  ret void
}
declare float @__nv_sinf(float)
declare double @__nv_powi(double, i32)
declare i128 @__cuda_builder.fptoui.sat.i128.f32(float)
