; For speed alone.
; CHECK: %"raised.a" = call i32 @llvm.smax.i32(i32 %x, i32 0)
; CHECK: %a = call i32 @llvm.umin.i32(i32 %"raised.a", i32 %most)
; CHECK: %b = select i1 %negative, i32 1, i32 %capped
define void @f(i32 %x, i32 %most) {
  %negative = icmp slt i32 %x, 0
  %capped = tail call i32 @llvm.umin.i32(i32 %x, i32 %most)
  %a = select i1 %negative, i32 0, i32 %capped
  %b = select i1 %negative, i32 1, i32 %capped
  ret void
}
