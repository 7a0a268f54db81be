declare void @"__cuda_builder.panic."() noreturn
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define ptx_kernel void @"column_sum$compact"(ptr noalias readonly %x, i64 %len, i64 %rows, i64 %width) "wants-compact"="safe" {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %column = zext i32 %thread to i64
  %is_inside = icmp ult i64 %column, %width
  %has_rows = icmp ne i64 %rows, 0
  %works = and i1 %is_inside, %has_rows
  br i1 %works, label %before, label %done
before:
  br label %loop
loop:
  %row = phi i64 [ 0, %before ], [ %next, %read ]
  %start = mul i64 %row, %width
  %index = add i64 %start, %column
  %fits = icmp ult i64 %index, %len
  br i1 %fits, label %read, label %fail
read:
  %address = getelementptr float, ptr %x, i64 %index
  %value = load volatile float, ptr %address
  %next = add i64 %row, 1
  %more = icmp ne i64 %next, %rows
  br i1 %more, label %loop, label %done
fail:
  call void @"__cuda_builder.panic."()
  unreachable
done:
  ret void
}

define ptx_kernel void @"gather$compact"(ptr noalias readonly %ids, i64 %len) "wants-compact"="safe" {
  %id = load i32, ptr %ids
  %index = zext i32 %id to i64
  %fits = icmp ult i64 %index, %len
  br i1 %fits, label %done, label %fail
fail:
  call void @"__cuda_builder.panic."()
  unreachable
done:
  ret void
}

define ptx_kernel void @"range_from_memory$compact"(ptr noalias readonly %x, i64 %len) "wants-compact"="safe" {
  %loaded = load i32, ptr %x
  %end = zext i32 %loaded to i64
  %works = icmp ne i64 %end, 0
  br i1 %works, label %before, label %done
before:
  br label %loop
loop:
  %k = phi i64 [ 0, %before ], [ %next, %latch ]
  %fits = icmp ult i64 %k, %len
  br i1 %fits, label %latch, label %fail
latch:
  %next = add nuw i64 %k, 1
  %more = icmp ult i64 %next, %end
  br i1 %more, label %loop, label %done
fail:
  call void @"__cuda_builder.panic."()
  unreachable
done:
  ret void
}

; AFTER
declare void @"__cuda_builder.panic."() #0
declare i32 @"llvm.nvvm.read.ptx.sreg.tid.x"()
define ptx_kernel void @"column_sum$compact"(ptr noalias readonly %0, i64 %1, i64 %2, i64 %3) #1 {
4:
  %5 = trunc i64 %3 to i32
  %6 = call i32 asm "mov.b32 $0, $1;", "=r,r"(i32 %5) #2
  %7 = trunc i64 %2 to i32
  %8 = call i32 asm "mov.b32 $0, $1;", "=r,r"(i32 %7) #2
  %9 = call i32 @"llvm.nvvm.read.ptx.sreg.tid.x"()
  %10 = zext i32 %9 to i64
  %11 = icmp ult i32 %9, %6
  %12 = icmp ne i32 %8, 0
  %13 = and i1 %11, %12
  br i1 %13, label %14, label %39
14:
  %15 = mul nsw i32 %9, 1
  %16 = sext i32 %15 to i64
  %17 = getelementptr float, ptr %0, i64 %16
  %18 = mul nsw i32 %6, 1
  %19 = getelementptr float, ptr null, i64 1
  %20 = ptrtoint ptr %19 to i64
  %21 = trunc i64 %20 to i32
  %22 = call i64 asm "mul.wide.s32 $0, $1, $2;", "=l,r,r"(i32 %18, i32 %21) #2
  br label %23
23:
  %24 = phi i32 [ 0, %14 ], [ %34, %32 ]
  %25 = phi ptr [ %17, %14 ], [ %37, %32 ]
  %26 = zext i32 %24 to i64
  %27 = mul nsw i32 %24, %6
  %28 = zext i32 %27 to i64
  %29 = add nsw i32 %27, %9
  %30 = zext i32 %29 to i64
  %31 = icmp ult i64 %30, %1
  br i1 true, label %32, label %38
32:
  %33 = load volatile float, ptr %25
  %34 = add nsw i32 %24, 1
  %35 = zext i32 %34 to i64
  %36 = icmp ne i32 %34, %8
  %37 = getelementptr i8, ptr %25, i64 %22
  br i1 %36, label %23, label %39
38:
  call void @"__cuda_builder.panic."()
  unreachable
39:
  ret void
}
define ptx_kernel void @"gather$compact"(ptr noalias readonly %0, i64 %1) #3 {
2:
  %3 = trunc i64 %1 to i32
  %4 = call i32 asm "mov.b32 $0, $1;", "=r,r"(i32 %3) #2
  %5 = load i32, ptr %0
  %6 = zext i32 %5 to i64
  %7 = icmp ult i32 %5, %4
  br i1 %7, label %9, label %8
8:
  call void @"__cuda_builder.panic."() #4
  unreachable
9:
  ret void
}
define ptx_kernel void @"range_from_memory$compact"(ptr noalias readonly %0, i64 %1) #5 {
2:
  %3 = load i32, ptr %0
  %4 = zext i32 %3 to i64
  %5 = icmp ne i32 %3, 0
  br i1 %5, label %6, label %18
6:
  %7 = sub i64 %4, 1
  %8 = icmp ult i64 %7, %1
  br i1 %8, label %20, label %19
9:
  %10 = phi i32 [ 0, %20 ], [ %14, %13 ]
  %11 = zext i32 %10 to i64
  %12 = icmp ult i64 %11, %1
  br i1 true, label %13, label %17
13:
  %14 = add nsw i32 %10, 1
  %15 = zext i32 %14 to i64
  %16 = icmp ult i32 %14, %3
  br i1 %16, label %9, label %18
17:
  call void @"__cuda_builder.panic."()
  unreachable
18:
  ret void
19:
  call void @"__cuda_builder.panic."()
  unreachable
20:
  br label %9
}
attributes #0 = { noreturn }
attributes #1 = { "wants-compact"="safe" "launch-condition"="max -1*bx -1*p3.0.8; any p3.0.8+-1*p3.0.8*p2.0.8+p1.0.8+s0 -1*p2.0.8; any 2147483647+-1*p3.0.8; any 2147483647+-1*p2.0.8; any 2147483648+-1*bx+p3.0.8+-1*p3.0.8*p2.0.8" }
attributes #2 = { nounwind willreturn memory(none) }
attributes #3 = { "wants-compact"="safe" "launch-condition"="any -1+p1.0.8; any 4294967295+-1*p1.0.8" }
attributes #4 = { "passes-zeros" }
attributes #5 = { "wants-compact"="safe" "launch-condition"="max -4294967294 1+-1*p1.0.8; any 2147483646+s0" }
