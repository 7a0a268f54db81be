; For speed alone.
; CHECK: %"step.next" = add nuw i64 %i, %stride
; CHECK: %next = freeze i64 %"step.next"
; CHECK: %"step.other" = add i64 %before, %j
; CHECK-NOT: step.by_one
; CHECK-NOT: step.varying
; CHECK-NOT: step.aside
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
