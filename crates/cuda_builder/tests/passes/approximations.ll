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

; AFTER
define void @f(float %0, float %1) {
2:
  %3 = call float @llvm.nvvm.div.full(float %0, float %1)
  %4 = call afn float @llvm.sqrt.f32(float %0)
  %5 = call float @llvm.nvvm.rsqrt.approx.f(float %0)
  %6 = fdiv float %0, %1
  ret void
}
define void @flushing(float %0, float %1) #0 {
2:
  %3 = call float @llvm.nvvm.div.full.ftz(float %0, float %1)
  ret void
}
attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
