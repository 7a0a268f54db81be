define ptx_kernel void @k(i32 %count) {
  br label %loop
loop:
  %left = phi i32 [ %count, %0 ], [ %next, %loop ]
  %next = add i32 %left, -1
  %is_last = icmp eq i32 %next, 0
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

; AFTER
define ptx_kernel void @"k"(i32 %0) {
1:
  br label %2
2:
  %3 = phi i32 [ %0, %1 ], [ %4, %2 ]
  %4 = add i32 %3, -1
  %5 = icmp eq i32 %4, 0
  %6 = icmp ne i32 %4, 0
  br i1 %6, label %2, label %7
7:
  ret void
}
