define void @f(ptr %out, i64 %end) {
before:
  br label %loop
loop:
  %ahead = phi i64 [ 1, %before ], [ %next, %loop ]
  %i = phi i64 [ 0, %before ], [ %ahead, %loop ]
  store volatile i64 %i, ptr %out
  %more = icmp ult i64 %ahead, %end
  %step = zext i1 %more to i64
  %next = add nuw i64 %ahead, %step
  br i1 %more, label %loop, label %done
done:
  ret void
}

; AFTER
define void @"f"(ptr %0, i64 %1) {
2:
  br label %3
3:
  %4 = phi i64 [ 1, %2 ], [ %9, %3 ]
  %5 = sub i64 %4, 1
  store volatile i64 %5, ptr %0
  %6 = icmp ult i64 %4, %1
  %7 = zext i1 %6 to i64
  %8 = add nuw i64 %4, %7
  %9 = add i64 %4, 1
  br i1 %6, label %3, label %10
10:
  ret void
}
