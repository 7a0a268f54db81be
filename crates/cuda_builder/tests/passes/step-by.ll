; For speed alone.
; CHECK: %none = icmp eq i64 %distance, 0
; CHECK: %"last.i" = call i64 @llvm.usub.sat.i64(i64 %end, i64 %step)
; CHECK: %within = or i1 true, true
; CHECK: %other = icmp ult i64 %i, %len
; CHECK: %"more.i" = icmp uge i64 %i, %"last.i"
; CHECK: br i1 %"more.i", label %done, label %loop
define void @f(i64 %start, i64 %end, i64 %step, i64 %len) {
  %distance = call i64 @llvm.usub.sat.i64(i64 %end, i64 %start)
  %whole = udiv i64 %distance, %step
  %over = urem i64 %distance, %step
  %inexact = icmp ne i64 %over, 0
  %extra = zext i1 %inexact to i64
  %turns = add i64 %whole, %extra
  %none = icmp eq i64 %turns, 0
  br i1 %none, label %done, label %before
before:
  br label %loop
loop:
  %left = phi i64 [ %turns, %before ], [ %fewer, %loop ]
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
