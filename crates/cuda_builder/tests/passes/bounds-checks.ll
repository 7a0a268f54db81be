; The original keeps its check, and is not unrolled.
; Threads that must meet in a loop get no second copy of it.
define i64 @f(i32 %n, i64 %width, i64 %len) {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %body ]
  %row = zext i32 %i to i64
  %index = mul i64 %row, %width
  %within = icmp ult i64 %index, %len
  br i1 %within, label %body, label %panic
body:
  %next = add i32 %i, 2
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
panic:
  call void @llvm.trap()
  unreachable
done:
  %last = phi i64 [ %index, %body ]
  ret i64 %last
}
define void @meets(i32 %n, i32 %len) {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %wait ]
  %within = icmp ult i32 %i, %len
  br i1 %within, label %wait, label %panic
wait:
  call void @barrier()
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
panic:
  call void @llvm.trap()
  unreachable
done:
  ret void
}
; The copy's counter is stepped before a `switch`, and not inside it.
define void @ends_in_a_switch(ptr %text, i64 %n, i64 %len) {
  br label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %next, %latch ]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %check, label %done
check:
  %within = icmp ult i64 %i, %len
  br i1 %within, label %latch, label %panic
latch:
  %at = getelementptr i8, ptr %text, i64 %i
  %byte = load i8, ptr %at, align 1
  %next = add i64 %i, 1
  switch i8 %byte, label %loop [
    i8 44, label %done
    i8 10, label %done
  ]
panic:
  unreachable
done:
  ret void
}
declare void @barrier() #0
attributes #0 = { convergent nounwind }

; AFTER
define i64 @f(i32 %0, i64 %1, i64 %2) {
3:
  %4 = icmp sge i64 0, -2147483648
  %5 = icmp sle i64 0, 2147483647
  %6 = icmp sge i64 2, -2147483648
  %7 = icmp sle i64 2, 2147483647
  %8 = icmp sge i64 2, -2147483648
  %9 = icmp sle i64 2, 2147483647
  %10 = icmp sge i64 2, -2147483648
  %11 = icmp sle i64 2, 2147483647
  %12 = icmp sgt i64 2, 0
  %13 = freeze i32 %0
  %14 = sext i32 %13 to i64
  %15 = icmp sge i64 %14, -2147483648
  %16 = icmp sle i64 %14, 2147483647
  %17 = add i64 %14, -1
  %18 = add i64 %17, 2
  %19 = icmp sge i64 %18, -2147483648
  %20 = icmp sle i64 %18, 2147483647
  %21 = sub i64 %18, 2
  %22 = call i64 @llvm.smax.i64(i64 %21, i64 0)
  %23 = icmp ule i64 %22, 2147483647
  %24 = trunc i64 %22 to i32
  %25 = trunc i64 2 to i32
  %26 = call i32 @llvm.umax.i32(i32 %25, i32 1)
  %27 = udiv i32 %24, %26
  %28 = zext i32 %27 to i64
  %29 = mul i64 %28, 2
  %30 = add i64 0, %29
  %31 = icmp sge i64 0, -2147483648
  %32 = icmp sle i64 %30, 2147483647
  %33 = icmp sge i64 0, 0
  %34 = icmp sge i64 0, 0
  %35 = freeze i64 %1
  %36 = icmp sge i64 %35, -2147483648
  %37 = icmp sle i64 %35, 2147483647
  %38 = icmp sge i64 %35, 0
  %39 = mul i64 0, %35
  %40 = mul i64 %30, %35
  %41 = icmp sge i64 %39, -2147483648
  %42 = icmp sle i64 %40, 2147483647
  %43 = icmp sge i64 %39, 0
  %44 = freeze i64 %2
  %45 = icmp ult i64 %40, %44
  %46 = trunc i64 %28 to i32
  %47 = trunc i64 -1 to i32
  %48 = and i1 true, %4
  %49 = and i1 %48, %5
  %50 = and i1 %49, %6
  %51 = and i1 %50, %7
  %52 = and i1 %51, %8
  %53 = and i1 %52, %9
  %54 = and i1 %53, %10
  %55 = and i1 %54, %11
  %56 = and i1 %55, %12
  %57 = and i1 %56, %15
  %58 = and i1 %57, %16
  %59 = and i1 %58, %19
  %60 = and i1 %59, %20
  %61 = and i1 %60, %23
  %62 = and i1 %61, %31
  %63 = and i1 %62, %32
  %64 = and i1 %63, %33
  %65 = and i1 %64, %34
  %66 = and i1 %65, %36
  %67 = and i1 %66, %37
  %68 = and i1 %67, %38
  %69 = and i1 %68, %41
  %70 = and i1 %69, %42
  %71 = and i1 %70, %43
  %72 = and i1 %71, %45
  br i1 %72, label %84, label %73
73:
  %74 = phi i32 [ 0, %3 ], [ %79, %78 ]
  %75 = zext i32 %74 to i64
  %76 = mul i64 %75, %1
  %77 = icmp ult i64 %76, %2
  br i1 %77, label %78, label %81
78:
  %79 = add i32 %74, 2
  %80 = icmp slt i32 %79, %0
  br i1 %80, label %73, label %82, !llvm.loop !0
81:
  call void @llvm.trap()
  unreachable
82:
  %83 = phi i64 [ %76, %78 ], [ %92, %94 ]
  ret i64 %83
84:
  %85 = phi i32 [ 0, %3 ], [ %95, %94 ]
  %86 = phi i32 [ %46, %3 ], [ %97, %94 ]
  %87 = icmp ne i32 %86, 0
  %88 = zext i32 %85 to i64
  %89 = trunc i64 %88 to i32
  %90 = trunc i64 %1 to i32
  %91 = mul i32 %89, %90
  %92 = sext i32 %91 to i64
  %93 = icmp ult i64 %92, %2
  br i1 true, label %94, label %81
94:
  %95 = add i32 %85, 2
  %96 = icmp slt i32 %95, %0
  %97 = add i32 %86, %47
  br i1 %87, label %84, label %82
}
define void @meets(i32 %0, i32 %1) {
2:
  br label %3
3:
  %4 = phi i32 [ 0, %2 ], [ %7, %6 ]
  %5 = icmp ult i32 %4, %1
  br i1 %5, label %6, label %9
6:
  call void @barrier()
  %7 = add i32 %4, 1
  %8 = icmp ne i32 %7, %0
  br i1 %8, label %3, label %10
9:
  call void @llvm.trap()
  unreachable
10:
  ret void
}
define void @ends_in_a_switch(ptr %0, i64 %1, i64 %2) {
3:
  %4 = icmp sge i64 0, -2147483648
  %5 = icmp sle i64 0, 2147483647
  %6 = icmp sge i64 1, -2147483648
  %7 = icmp sle i64 1, 2147483647
  %8 = icmp sge i64 0, -2147483648
  %9 = icmp sle i64 0, 2147483647
  %10 = icmp sge i64 1, -2147483648
  %11 = icmp sle i64 1, 2147483647
  %12 = icmp sgt i64 1, 0
  %13 = freeze i64 %1
  %14 = icmp sge i64 %13, -2147483648
  %15 = icmp sle i64 %13, 2147483647
  %16 = add i64 %13, -1
  %17 = add i64 %16, 1
  %18 = icmp sge i64 %17, -2147483648
  %19 = icmp sle i64 %17, 2147483647
  %20 = icmp sge i64 0, 0
  %21 = icmp sge i64 %13, 0
  %22 = icmp sge i64 %17, 0
  %23 = sub i64 %17, 0
  %24 = call i64 @llvm.smax.i64(i64 %23, i64 0)
  %25 = icmp ule i64 %24, 2147483647
  %26 = trunc i64 %24 to i32
  %27 = trunc i64 1 to i32
  %28 = call i32 @llvm.umax.i32(i32 %27, i32 1)
  %29 = udiv i32 %26, %28
  %30 = zext i32 %29 to i64
  %31 = mul i64 %30, 1
  %32 = add i64 0, %31
  %33 = icmp sge i64 0, -2147483648
  %34 = icmp sle i64 %32, 2147483647
  %35 = freeze i64 %1
  %36 = icmp sge i64 %35, -2147483648
  %37 = icmp sle i64 %35, 2147483647
  %38 = icmp sge i64 %35, 0
  %39 = call i64 @llvm.smax.i64(i64 0, i64 0)
  %40 = add i64 %35, -1
  %41 = call i64 @llvm.smin.i64(i64 %32, i64 %40)
  %42 = icmp sge i64 %39, 0
  %43 = freeze i64 %2
  %44 = icmp ult i64 %41, %43
  %45 = trunc i64 %30 to i32
  %46 = trunc i64 -1 to i32
  %47 = and i1 true, %4
  %48 = and i1 %47, %5
  %49 = and i1 %48, %6
  %50 = and i1 %49, %7
  %51 = and i1 %50, %8
  %52 = and i1 %51, %9
  %53 = and i1 %52, %10
  %54 = and i1 %53, %11
  %55 = and i1 %54, %12
  %56 = and i1 %55, %14
  %57 = and i1 %56, %15
  %58 = and i1 %57, %18
  %59 = and i1 %58, %19
  %60 = and i1 %59, %20
  %61 = and i1 %60, %21
  %62 = and i1 %61, %22
  %63 = and i1 %62, %25
  %64 = and i1 %63, %33
  %65 = and i1 %64, %34
  %66 = and i1 %65, %36
  %67 = and i1 %66, %37
  %68 = and i1 %67, %38
  %69 = and i1 %68, %42
  %70 = and i1 %69, %44
  br i1 %70, label %82, label %71
71:
  %72 = phi i64 [ 0, %3 ], [ %79, %76 ]
  %73 = icmp ult i64 %72, %1
  br i1 %73, label %74, label %81
74:
  %75 = icmp ult i64 %72, %2
  br i1 %75, label %76, label %80
76:
  %77 = getelementptr i8, ptr %0, i64 %72
  %78 = load i8, ptr %77, align 1
  %79 = add i64 %72, 1
  switch i8 %78, label %71 [
    i8 44, label %81
    i8 10, label %81
  ], !llvm.loop !0
80:
  unreachable
81:
  ret void
82:
  %83 = phi i64 [ 0, %3 ], [ %92, %89 ]
  %84 = phi i32 [ %45, %3 ], [ %93, %89 ]
  %85 = icmp ne i32 %84, 0
  %86 = icmp ult i64 %83, %1
  br i1 %85, label %87, label %81
87:
  %88 = icmp ult i64 %83, %2
  br i1 true, label %89, label %80
89:
  %90 = getelementptr i8, ptr %0, i64 %83
  %91 = load i8, ptr %90, align 1
  %92 = add i64 %83, 1
  %93 = add i32 %84, %46
  switch i8 %91, label %82 [
    i8 44, label %81
    i8 10, label %81
  ]
}
declare void @barrier() #0
attributes #0 = { convergent nounwind }
!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}
