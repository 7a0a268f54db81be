; CHECK: @flag = internal global i32 0
; CHECK: @table = internal constant i32 0
; CHECK: @k(ptr readonly %p, ptr noalias readonly %p2, ptr readonly %q, i64 %i)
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
