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
define i64 @"stops_early"(i64 %0, i64 %1) {
2:
  %3 = call i64 @"llvm.uadd.sat.i64"(i64 %1, i64 1)
  %4 = call i64 @"llvm.umin.i64"(i64 %0, i64 %3)
  %5 = icmp ule i64 0, %1
  %6 = xor i1 %5, true
  br label %7
7:
  %8 = phi i64 [ 0, %2 ], [ %10, %14 ]
  %9 = phi i64 [ 0, %2 ], [ %15, %14 ]
  %10 = add nuw i64 %8, 1
  %11 = icmp ugt i64 %8, %1
  br i1 %6, label %14, label %12
12:
  %13 = xor i64 %9, %8
  br label %14
14:
  %15 = phi i64 [ %9, %7 ], [ %13, %12 ]
  %16 = icmp eq i64 %10, %0
  %17 = icmp uge i64 %10, %4
  br i1 %17, label %18, label %7
18:
  ret i64 %15
}
define i64 @"uses_its_counter_afterwards"(i64 %0, i64 %1) {
2:
  br label %3
3:
  %4 = phi i64 [ 0, %2 ], [ %6, %10 ]
  %5 = phi i64 [ 0, %2 ], [ %11, %10 ]
  %6 = add nuw i64 %4, 1
  %7 = icmp ugt i64 %4, %1
  br i1 %7, label %10, label %8
8:
  %9 = xor i64 %5, %4
  br label %10
10:
  %11 = phi i64 [ %5, %3 ], [ %9, %8 ]
  %12 = icmp eq i64 %6, %0
  br i1 %12, label %13, label %3
13:
  ret i64 %4
}
