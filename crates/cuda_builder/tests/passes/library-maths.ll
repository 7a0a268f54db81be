; CHECK: call float @__nv_sinf(float %x)
; CHECK: call double @__nv_powi(double %y, i32 3)
; CHECK: call i128 @__cuda_builder.fptoui.sat.i128.f32(float %x)
; CHECK: call float @llvm.sqrt.f32(float %x)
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
