define void @f(float %x, double %y) {
  %a = tail call i32 @llvm.fptosi.sat.i32.f32(float %x)
  %b = tail call i64 @llvm.fptoui.sat.i64.f32(float %x)
  %c = tail call i8 @llvm.fptosi.sat.i8.f64(double %y)
  %d = tail call i16 @llvm.fptoui.sat.i16.f32(float %x)
  ret void
}

; AFTER
define void @f(float %0, double %1) {
2:
  %3 = call i32 @llvm.nvvm.f2i.rz(float %0)
  %4 = fcmp uno float %0, 0.0
  %5 = call i64 @llvm.nvvm.f2ull.rz(float %0)
  %6 = select i1 %4, i64 0, i64 %5
  %7 = fcmp uno double %1, 0.0
  %8 = call i32 @llvm.nvvm.d2i.rz(double %1)
  %9 = select i1 %7, i32 0, i32 %8
  %10 = call i32 @llvm.smin.i32(i32 %9, i32 127)
  %11 = call i32 @llvm.smax.i32(i32 %10, i32 -128)
  %12 = trunc i32 %11 to i8
  %13 = call i32 @llvm.nvvm.f2ui.rz(float %0)
  %14 = call i32 @llvm.umin.i32(i32 %13, i32 65535)
  %15 = trunc i32 %14 to i16
  ret void
}
