; Into arithmetic, and out of it.
define float @f(float %x, double %y, i1 %which, ptr %p) {
  %a = fneg float %x
  %chosen = select i1 %which, float %a, float %x
  store float %chosen, ptr %p, align 4
  %b = tail call double @llvm.fabs.f64(double %y)
  %bits = bitcast double %b to i64
  %c = fneg float %x
  %product = fmul float %c, %x
  %d = fneg float %product
  ret float %d
}

; AFTER
define float @"f"(float %0, double %1, i1 %2, ptr %3) {
4:
  %5 = call float asm "xor.b32 $0, $1, 0x80000000;", "=f,f"(float %0) #0
  %6 = select i1 %2, float %5, float %0
  store float %6, ptr %3, align 4
  %7 = call double asm "and.b64 $0, $1, 0x7fffffffffffffff;", "=d,d"(double %1) #0
  %8 = bitcast double %7 to i64
  %9 = fneg float %0
  %10 = fmul float %9, %0
  %11 = fneg float %10
  ret float %11
}
attributes #0 = { nounwind willreturn memory(none) }
