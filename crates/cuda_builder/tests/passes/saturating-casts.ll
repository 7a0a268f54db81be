; For speed alone.
; CHECK: %a = call i32 @llvm.nvvm.f2i.rz(float %x)
; CHECK: %"number.b" = call i64 @llvm.nvvm.f2ull.rz(float %x)
; CHECK: %b = select i1 %"nan.b", i64 0, i64 %"number.b"
; CHECK: %"smin.c" = select i1 %"nan.c", i32 0, i32 %"number.c"
; CHECK: %"smax.c" = call i32 @llvm.smin.i32(i32 %"smin.c", i32 127)
; CHECK: %"within.c" = call i32 @llvm.smax.i32(i32 %"smax.c", i32 -128)
; CHECK: %"within.d" = call i32 @llvm.umin.i32(i32 %"umin.d", i32 65535)
define void @f(float %x, double %y) {
  %a = tail call i32 @llvm.fptosi.sat.i32.f32(float %x)
  %b = tail call i64 @llvm.fptoui.sat.i64.f32(float %x)
  %c = tail call i8 @llvm.fptosi.sat.i8.f64(double %y)
  %d = tail call i16 @llvm.fptoui.sat.i16.f32(float %x)
  ret void
}
