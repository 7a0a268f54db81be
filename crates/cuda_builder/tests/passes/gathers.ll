declare void @"__cuda_builder.panic."() noreturn

define ptx_kernel void @"overlaps$compact"(ptr noalias readonly %ids, ptr noalias readonly %x, i32 %len) {
  %i = load i32, ptr %ids
  %i_fits = icmp ult i32 %i, %len
  br i1 %i_fits, label %first, label %i_fails
first:
  %a = getelementptr float, ptr %x, i32 %i
  %one = load float, ptr %a
  %later = getelementptr i32, ptr %ids, i64 1
  %j = load i32, ptr %later
  %j_fits = icmp ult i32 %j, %len
  br i1 %j_fits, label %second, label %j_fails
second:
  %b = getelementptr float, ptr %x, i32 %j
  %other = load float, ptr %b
  ret void
i_fails:
  call void @"__cuda_builder.panic."() "passes-zeros"
  unreachable
j_fails:
  call void @"__cuda_builder.panic."() "passes-zeros"
  unreachable
}

define ptx_kernel void @"may_rely_on_its_first_check$compact"(ptr noalias readonly %ids, ptr noalias readonly %x, i32 %len) {
  %i = load i32, ptr %ids
  %i_fits = icmp ult i32 %i, %len
  br i1 %i_fits, label %first, label %i_fails
first:
  %a = getelementptr float, ptr %x, i32 %i
  %one = load float, ptr %a
  %later = getelementptr i32, ptr %ids, i64 1
  %j = load i32, ptr %later
  %j_fits = icmp ult i32 %j, %len
  br i1 %j_fits, label %second, label %j_fails
second:
  %b = getelementptr float, ptr %x, i32 %j
  %other = load float, ptr %b
  ret void
i_fails:
  call void @"__cuda_builder.panic."()
  unreachable
j_fails:
  call void @"__cuda_builder.panic."() "passes-zeros"
  unreachable
}

; AFTER
declare void @"__cuda_builder.panic."() #0
define ptx_kernel void @"overlaps$compact"(ptr noalias readonly %0, ptr noalias readonly %1, i32 %2) {
3:
  %4 = load i32, ptr %0
  %5 = icmp ult i32 %4, %2
  %6 = getelementptr i32, ptr %0, i64 1
  %7 = load i32, ptr %6
  %8 = icmp ult i32 %7, %2
  br i1 %5, label %9, label %13
9:
  br i1 %8, label %16, label %15
10:
  %11 = getelementptr float, ptr %1, i32 %7
  %12 = load float, ptr %11
  ret void
13:
  call void @"__cuda_builder.panic."() #1
  unreachable
14:
  call void @"__cuda_builder.panic."() #1
  unreachable
15:
  call void @"__cuda_builder.panic."() #1
  unreachable
16:
  %17 = getelementptr float, ptr %1, i32 %4
  %18 = load float, ptr %17
  br label %10
}
define ptx_kernel void @"may_rely_on_its_first_check$compact"(ptr noalias readonly %0, ptr noalias readonly %1, i32 %2) {
3:
  %4 = load i32, ptr %0
  %5 = icmp ult i32 %4, %2
  br i1 %5, label %6, label %15
6:
  %7 = getelementptr float, ptr %1, i32 %4
  %8 = load float, ptr %7
  %9 = getelementptr i32, ptr %0, i64 1
  %10 = load i32, ptr %9
  %11 = icmp ult i32 %10, %2
  br i1 %11, label %12, label %16
12:
  %13 = getelementptr float, ptr %1, i32 %10
  %14 = load float, ptr %13
  ret void
15:
  call void @"__cuda_builder.panic."()
  unreachable
16:
  call void @"__cuda_builder.panic."() #1
  unreachable
}
attributes #0 = { noreturn }
attributes #1 = { "passes-zeros" }
