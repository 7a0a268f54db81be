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
