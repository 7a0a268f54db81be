; CHECK: %"amount.a" = call i64 asm "mov.b64 $0, $1;", "=l,l"(i64 %n)
; CHECK: %a = lshr exact i64 %x, %"amount.a"
; CHECK: %"amount.b" = call i16 asm "mov.b16 $0, $1;", "=h,h"(i16 %low)
; CHECK: %c = lshr i64 %x, 3
; A guard of 32 bits is rightly dropped.
; CHECK: %d = shl i32 %y, %m
define void @f(i64 %x, i64 %n, i32 %y, i32 %m) {
  %fits = icmp ult i64 %n, 64
  %a = lshr exact i64 %x, %n
  %too_far = icmp ugt i64 %n, 15
  %low = trunc i64 %n to i16
  %b = shl i16 1, %low
  %c = lshr i64 %x, 3
  %narrow = icmp ult i32 %m, 32
  %d = shl i32 %y, %m
  ret void
}
