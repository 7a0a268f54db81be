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

; AFTER
define void @f(i1 %0, i8 %1) {
2:
  br label %3
3:
  br i1 %0, label %6, label %4
4:
  switch i8 %1, label %5 [
    i8 7, label %6
  ]
5:
  ret void
6:
  br label %3
}
