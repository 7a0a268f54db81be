@flag = internal constant i32 0
@table = internal constant i32 0
define ptx_kernel void @k(ptr noalias readonly %p, ptr noalias readonly %p2, ptr noalias readonly %q, i64 %i) {
  %element = getelementptr i32, ptr %p, i64 %i
  %a = load volatile i32, ptr %element, align 4
  %b = load i32, ptr %p2, align 4
  %c = load atomic i32, ptr %q monotonic, align 4
  %d = load volatile i32, ptr @flag, align 4
  %e = load i32, ptr @table, align 4
  ret void
}

; AFTER
@flag = internal global i32 0
@table = internal constant i32 0
define ptx_kernel void @k(ptr readonly %0, ptr noalias readonly %1, ptr readonly %2, i64 %3) {
4:
  %5 = getelementptr i32, ptr %0, i64 %3
  %6 = load volatile i32, ptr %5, align 4
  %7 = load i32, ptr %1, align 4
  %8 = load atomic i32, ptr %2 monotonic, align 4
  %9 = load volatile i32, ptr @flag, align 4
  %10 = load i32, ptr @table, align 4
  ret void
}
