define void @f(i64 %start, i64 %end, i64 %step, i64 %len) {
  %distance = call i64 @llvm.usub.sat.i64(i64 %end, i64 %start)
  %whole = udiv i64 %distance, %step
  %over = urem i64 %distance, %step
  %inexact = icmp ne i64 %over, 0
  %extra = zext i1 %inexact to i64
  %iterations = add i64 %whole, %extra
  %none = icmp eq i64 %iterations, 0
  br i1 %none, label %done, label %before
before:
  br label %loop
loop:
  %left = phi i64 [ %iterations, %before ], [ %fewer, %loop ]
  %i = phi i64 [ %start, %before ], [ %next, %loop ]
  %within = icmp ult i64 %i, %end
  %other = icmp ult i64 %i, %len
  %next = add i64 %i, %step
  %fewer = add i64 %left, -1
  %finished = icmp eq i64 %fewer, 0
  br i1 %finished, label %done, label %loop
done:
  ret void
}

; AFTER
define void @f(i64 %0, i64 %1, i64 %2, i64 %3) {
4:
  %5 = call i64 @llvm.usub.sat.i64(i64 %1, i64 %0)
  %6 = udiv i64 %5, %2
  %7 = urem i64 %5, %2
  %8 = icmp ne i64 %7, 0
  %9 = zext i1 %8 to i64
  %10 = add i64 %6, %9
  %11 = icmp eq i64 %5, 0
  br i1 %11, label %22, label %12
12:
  %13 = call i64 @llvm.usub.sat.i64(i64 %1, i64 %2)
  br label %14
14:
  %15 = phi i64 [ %10, %12 ], [ %19, %14 ]
  %16 = phi i64 [ %0, %12 ], [ %18, %14 ]
  %17 = icmp ult i64 %16, %3
  %18 = add i64 %16, %2
  %19 = add i64 %15, -1
  %20 = icmp eq i64 %19, 0
  %21 = icmp uge i64 %16, %13
  br i1 %21, label %22, label %14
22:
  ret void
}
