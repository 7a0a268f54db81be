; CHECK: define ptx_kernel void @exact(
; CHECK: call float @helper(float %x)
; CHECK: define ptx_kernel void @fast(
; CHECK: call float @"helper$options1"(float %x)
; CHECK: define internal float @helper(
; CHECK: %square = fmul float %x, %x
; The maths library is not fused, and so needs no copy.
; CHECK: define internal float @__nv_expf(
; CHECK: fmul float %x, %x
; CHECK: define internal float @"helper$options1"(
; CHECK: %square = fmul contract float %x, %x
; CHECK: %root = call afn float @llvm.sqrt.f32(float %square)
; CHECK: %ratio = fdiv afn float %x, %root
; CHECK: call float @__nv_expf(float %ratio)
; CHECK-NOT: denormal
define ptx_kernel void @exact(float %x) {
  %y = call float @helper(float %x)
  ret void
}
define ptx_kernel void @fast(float %x) {
  call void @__cuda_builder_float_options(i32 7)
  %y = call float @helper(float %x)
  ret void
}
define internal float @helper(float %x) {
  %square = fmul float %x, %x
  %root = call float @__nv_sqrtf(float %square)
  %ratio = fdiv float %x, %root
  %y = call float @__nv_expf(float %ratio)
  ret float %y
}
define internal float @__nv_expf(float %x) {
  %y = fmul float %x, %x
  ret float %y
}
declare float @__nv_sqrtf(float)
declare void @__cuda_builder_float_options(i32)
