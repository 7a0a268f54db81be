@template = private constant [10 x i8] c"\C0\07 is \22{\22\00"
define void @formatted(ptr %x) {
  %list = alloca [16 x i8], align 8
  store ptr %x, ptr %list, align 8
  %second = getelementptr i8, ptr %list, i64 8
  store ptr @_RNvXC4coremNtNtC4core3fmt7Display3fmt, ptr %second, align 8
  call void @_RNvNtC4core9panicking9panic_fmt(ptr @template, ptr %list, ptr null)
  unreachable
}
define void @index(i64 %i, i64 %n) {
  call void @_RNvNtC4core9panicking18panic_bounds_check(i64 %i, i64 %n, ptr null)
  unreachable
}
declare i1 @_RNvXC4coremNtNtC4core3fmt7Display3fmt(ptr, ptr)
declare void @_RNvNtC4core9panicking9panic_fmt(ptr, ptr, ptr) noreturn
declare void @_RNvNtC4core9panicking18panic_bounds_check(i64, i64, ptr) noreturn

; AFTER
@template = private addrspace(0) constant [10 x i8] c"\C0\07 is \22{\22\00"
define void @formatted(ptr %0) {
1:
  %2 = alloca [16 x i8], align 8
  store ptr %0, ptr %2, align 8
  %3 = getelementptr i8, ptr %2, i64 8
  %4 = getelementptr i8, ptr %0, i64 0
  %5 = load i32, ptr %4
  call void @__cuda_builder.panic.i32(i32 %5) #0
  unreachable
}
define void @index(i64 %0, i64 %1) {
2:
  call void @__cuda_builder.panic.i64.i64(i64 %1, i64 %1) #1
  unreachable
}
declare i1 @_RNvXC4coremNtNtC4core3fmt7Display3fmt(ptr %0, ptr %1)
declare void @_RNvNtC4core9panicking9panic_fmt(ptr %0, ptr %1, ptr %2) #2
declare void @_RNvNtC4core9panicking18panic_bounds_check(i64 %0, i64 %1, ptr %2) #2
declare void @__cuda_builder.panic.i32(i32 %0) #3
declare void @__cuda_builder.panic.i64.i64(i64 %0, i64 %1) #3
attributes #0 = { "message"="{u32 Display} is \22{}\22" "call-inline-cost"="5" }
attributes #1 = { "message"="index out of bounds: the len is {usize Display} but the index is {index Display}" "call-inline-cost"="5" }
attributes #2 = { noreturn }
attributes #3 = { cold noreturn nounwind memory(inaccessiblemem: write) }
