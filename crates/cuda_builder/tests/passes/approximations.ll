; CHECK: %a = call float @llvm.nvvm.div.full(float %x, float %y)
; CHECK: %b = call float @llvm.nvvm.rsqrt.approx.f(float %x)
; CHECK: %c = fdiv float %x, %y
; CHECK: %a = call float @llvm.nvvm.div.full.ftz(float %x, float %y)
define void @f(float %x, float %y) {
  %a = fdiv afn float %x, %y
  %root = call afn float @llvm.sqrt.f32(float %x)
  %b = fdiv afn float 1.000000e+00, %root
  %c = fdiv float %x, %y
  ret void
}
define void @flushing(float %x, float %y) #0 {
  %a = fdiv afn float %x, %y
  ret void
}
attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
