define void @f(i32 %x, i32 %most) {
  %negative = icmp slt i32 %x, 0
  %capped = tail call i32 @llvm.umin.i32(i32 %x, i32 %most)
  %a = select i1 %negative, i32 0, i32 %capped
  %b = select i1 %negative, i32 1, i32 %capped
  ret void
}

; AFTER
define void @f(i32 %0, i32 %1) {
2:
  %3 = icmp slt i32 %0, 0
  %4 = tail call i32 @llvm.umin.i32(i32 %0, i32 %1)
  %5 = call i32 @llvm.smax.i32(i32 %0, i32 0)
  %6 = call i32 @llvm.umin.i32(i32 %5, i32 %1)
  %7 = select i1 %3, i32 1, i32 %4
  ret void
}
