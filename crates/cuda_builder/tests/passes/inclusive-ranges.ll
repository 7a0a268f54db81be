; For speed alone.
; CHECK: %i = phi i32 [ %start, %before ], [ %"next.i", %loop ]
; CHECK: %"next.i" = add nsw i32 %i, 1
; CHECK: %"more.i" = icmp slt i32 %i, %end
; CHECK: br i1 %"more.i", label %loop, label %done
; A second test against another bound may end the loop early, so it stays.
; CHECK: define void @other_bound(
; CHECK: br i1 %both, label %loop, label %done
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
