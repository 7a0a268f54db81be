; A second test against another bound may end the loop early, so it stays.
define void @f(i32 %start, i32 %end) {
before:
  br label %loop
loop:
  %i = phi i32 [ %start, %before ], [ %stepped, %loop ]
  %below = icmp slt i32 %i, %end
  %step = zext i1 %below to i32
  %stepped = add i32 %i, %step
  %within = icmp sle i32 %stepped, %end
  %both = select i1 %below, i1 %within, i1 false
  br i1 %both, label %loop, label %done
done:
  ret void
}
define void @other_bound(i32 %start, i32 %end, i32 %limit) {
before:
  br label %loop
loop:
  %i = phi i32 [ %start, %before ], [ %stepped, %loop ]
  %below = icmp slt i32 %i, %end
  %step = zext i1 %below to i32
  %stepped = add i32 %i, %step
  %within = icmp sle i32 %stepped, %limit
  %both = select i1 %below, i1 %within, i1 false
  br i1 %both, label %loop, label %done
done:
  ret void
}

define void @between_constants(ptr %out) {
before:
  br label %loop
loop:
  %i = phi i32 [ -1, %before ], [ %next, %loop ]
  store volatile i32 %i, ptr %out
  %is_last = icmp eq i32 %i, 1
  %more = add nsw i32 %i, 1
  %next = select i1 %is_last, i32 1, i32 %more
  %is_past = icmp sgt i32 %next, 1
  %ends = or i1 %is_last, %is_past
  br i1 %ends, label %done, label %loop
done:
  ret void
}

; AFTER
define void @"f"(i32 %0, i32 %1) {
2:
  br label %3
3:
  %4 = phi i32 [ %0, %2 ], [ %10, %3 ]
  %5 = icmp slt i32 %4, %1
  %6 = zext i1 %5 to i32
  %7 = add i32 %4, %6
  %8 = icmp sle i32 %7, %1
  %9 = select i1 %5, i1 %8, i1 false
  %10 = add nsw i32 %4, 1
  %11 = icmp slt i32 %4, %1
  br i1 %11, label %3, label %12
12:
  ret void
}
define void @"other_bound"(i32 %0, i32 %1, i32 %2) {
3:
  br label %4
4:
  %5 = phi i32 [ %0, %3 ], [ %8, %4 ]
  %6 = icmp slt i32 %5, %1
  %7 = zext i1 %6 to i32
  %8 = add i32 %5, %7
  %9 = icmp sle i32 %8, %2
  %10 = select i1 %6, i1 %9, i1 false
  br i1 %10, label %4, label %11
11:
  ret void
}
define void @"between_constants"(ptr %0) {
1:
  br label %2
2:
  %3 = phi i32 [ -1, %1 ], [ %9, %2 ]
  store volatile i32 %3, ptr %0
  %4 = icmp eq i32 %3, 1
  %5 = add nsw i32 %3, 1
  %6 = select i1 %4, i32 1, i32 %5
  %7 = icmp sgt i32 %6, 1
  %8 = or i1 %4, %7
  %9 = add nsw i32 %3, 1
  %10 = icmp sge i32 %3, 1
  br i1 %10, label %11, label %2
11:
  ret void
}
