; CHECK: %a = call float asm "xor.b32 $0, $1, 0x80000000;", "=f,f"(float %x)
; CHECK: %b = call double asm "and.b64 $0, $1, 0x7fffffffffffffff;", "=d,d"(double %y)
; Into arithmetic, and out of it.
; CHECK: %c = fneg float %x
; CHECK: %d = fneg float %product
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
