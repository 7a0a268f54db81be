; For speed alone.
; CHECK: label %"unchecked0:loop", label %loop
; The original keeps its check, and is not unrolled.
; CHECK: br i1 %within, label %body, label %panic
; CHECK: br i1 %more, label %loop, label %done, !llvm.loop !0
; CHECK: %last = phi i64 [ %index, %body ], [ %"unchecked0:index", %"unchecked0:body" ]
; CHECK: %"narrow.unchecked0:index" = mul i32
; CHECK: br i1 true, label %"unchecked0:body", label %panic
; Threads that must meet in a loop get no second copy of it.
; CHECK: define void @meets(
; CHECK: br label %loop
; CHECK-NOT: unchecked0:wait
define i64 @f(i32 %n, i64 %width, i64 %len) {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %body ]
  %row = zext i32 %i to i64
  %index = mul i64 %row, %width
  %within = icmp ult i64 %index, %len
  br i1 %within, label %body, label %panic
body:
  %next = add i32 %i, 2
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
panic:
  call void @llvm.trap()
  unreachable
done:
  %last = phi i64 [ %index, %body ]
  ret i64 %last
}
define void @meets(i32 %n, i32 %len) {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %wait ]
  %within = icmp ult i32 %i, %len
  br i1 %within, label %wait, label %panic
wait:
  call void @barrier()
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
panic:
  call void @llvm.trap()
  unreachable
done:
  ret void
}
declare void @barrier() #0
attributes #0 = { convergent nounwind }
