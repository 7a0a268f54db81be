define ptx_kernel void @"k$compact"(ptr %ids, ptr %x, i32 %stride) {
  %id = load i32, ptr %ids
  %index = zext i32 %id to i64
  %element = getelementptr float, ptr %x, i64 %index
  %step = call i64 asm "mul.wide.s32 $0, $1, $2;", "=l,r,r"(i32 %stride, i32 4)
  %next = getelementptr i8, ptr %element, i64 %step
  ret void
}

; AFTER
define ptx_kernel void @"k$compact"(ptr %0, ptr %1, i32 %2) {
3:
  %4 = load i32, ptr %0
  %5 = zext i32 %4 to i64
  %6 = call i32 asm "mov.b32 $0, $1;", "=r,r"(i32 %4) #0
  %7 = zext i32 %6 to i64
  %8 = getelementptr float, ptr %1, i64 %7
  %9 = call i64 asm "mul.wide.s32 $0, $1, $2;", "=l,r,r"(i32 %2, i32 4)
  %10 = call i64 asm sideeffect "mul.wide.s32 $0, $1, $2;", "=l,r,r"(i32 %2, i32 4)
  %11 = getelementptr i8, ptr %8, i64 %10
  ret void
}
attributes #0 = { nounwind willreturn memory(none) }
