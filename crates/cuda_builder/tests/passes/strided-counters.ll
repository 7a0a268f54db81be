define void @f(i64 %stride) {
start:
  %before = mul i64 %stride, 3
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %j = phi i64 [ 0, %start ], [ %other, %loop ]
  %k = phi i64 [ 0, %start ], [ %by_one, %loop ]
  %l = phi i64 [ 0, %start ], [ %varying, %loop ]
  %next = add nuw i64 %i, %stride
  %other = add i64 %before, %j
  %by_one = add i64 %k, 1
  %varying = add i64 %l, %by_one
  %aside = add i64 %i, %before
  br label %loop
}

; AFTER
define void @f(i64 %0) {
1:
  %2 = mul i64 %0, 3
  br label %3
3:
  %4 = phi i64 [ 0, %1 ], [ %9, %3 ]
  %5 = phi i64 [ 0, %1 ], [ %11, %3 ]
  %6 = phi i64 [ 0, %1 ], [ %12, %3 ]
  %7 = phi i64 [ 0, %1 ], [ %13, %3 ]
  %8 = add nuw i64 %4, %0
  %9 = freeze i64 %8
  %10 = add i64 %2, %5
  %11 = freeze i64 %10
  %12 = add i64 %6, 1
  %13 = add i64 %7, %12
  %14 = add i64 %4, %2
  br label %3
}
