; For speed alone.
; CHECK: br label %1
; CHECK: br i1 %skip, label %latch.0, label %10
; CHECK: i8 7, label %latch.0
; CHECK: latch.0:
; CHECK: br label %1
define void @f(i1 %skip, i8 %kind) {
  br label %1
1:
  br i1 %skip, label %1, label %10
10:
  switch i8 %kind, label %11 [
    i8 7, label %1
  ]
11:
  ret void
}
