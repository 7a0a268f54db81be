; For speed alone.
; CHECK: %"remainder.a" = urem i64 %turn, 3
; CHECK: %a = freeze i64 %"remainder.a"
; CHECK: %b = urem i64 %turn, %n
define void @f(i64 %turn, i64 %n) {
  %a = urem i64 %turn, 3
  %b = urem i64 %turn, %n
  ret void
}
