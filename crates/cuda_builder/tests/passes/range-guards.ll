define i64 @stops_early(i64 %end, i64 %last) {
before:
  br label %loop
loop:
  %k = phi i64 [ 0, %before ], [ %next, %latch ]
  %sum = phi i64 [ 0, %before ], [ %kept, %latch ]
  %next = add nuw i64 %k, 1
  %skips = icmp ugt i64 %k, %last
  br i1 %skips, label %latch, label %work
work:
  %more = xor i64 %sum, %k
  br label %latch
latch:
  %kept = phi i64 [ %sum, %loop ], [ %more, %work ]
  %ends = icmp eq i64 %next, %end
  br i1 %ends, label %done, label %loop
done:
  ret i64 %kept
}

define i64 @uses_its_counter_afterwards(i64 %end, i64 %last) {
before:
  br label %loop
loop:
  %k = phi i64 [ 0, %before ], [ %next, %latch ]
  %sum = phi i64 [ 0, %before ], [ %kept, %latch ]
  %next = add nuw i64 %k, 1
  %skips = icmp ugt i64 %k, %last
  br i1 %skips, label %latch, label %work
work:
  %more = xor i64 %sum, %k
  br label %latch
latch:
  %kept = phi i64 [ %sum, %loop ], [ %more, %work ]
  %ends = icmp eq i64 %next, %end
  br i1 %ends, label %done, label %loop
done:
  ret i64 %k
}

; AFTER
