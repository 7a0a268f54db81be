; The maths library is not fused, and so needs no copy.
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

; AFTER
define ptx_kernel void @exact(float %0) {
1:
  %2 = call float @helper(float %0)
  ret void
}
define ptx_kernel void @fast(float %0) {
1:
  %2 = call float @helper$options1(float %0)
  ret void
}
define internal float @helper(float %0) {
1:
  %2 = fmul float %0, %0
  %3 = call float @__nv_sqrtf(float %2)
  %4 = fdiv float %0, %3
  %5 = call float @__nv_expf(float %4)
  ret float %5
}
define internal float @__nv_expf(float %0) {
1:
  %2 = fmul float %0, %0
  ret float %2
}
declare float @__nv_sqrtf(float)
declare void @__cuda_builder_float_options(i32)
define internal float @helper$options1(float %0) {
1:
  %2 = fmul contract float %0, %0
  %3 = call afn float @llvm.sqrt.f32(float %2)
  %4 = fdiv afn float %0, %3
  %5 = call float @__nv_expf(float %4)
  ret float %5
}
