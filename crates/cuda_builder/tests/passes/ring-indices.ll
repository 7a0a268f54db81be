define void @f(i64 %iteration, i64 %n) {
  %a = urem i64 %iteration, 3
  %b = urem i64 %iteration, %n
  ret void
}

; AFTER
define void @f(i64 %0, i64 %1) {
2:
  %3 = urem i64 %0, 3
  %4 = freeze i64 %3
  %5 = urem i64 %0, %1
  ret void
}
