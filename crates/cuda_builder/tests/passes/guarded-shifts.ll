; A guard of 32 bits is rightly dropped.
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

; AFTER
define void @"f"(i64 %0, i64 %1, i32 %2, i32 %3) {
4:
  %5 = icmp ult i64 %1, 64
  %6 = call i64 asm "mov.b64 $0, $1;", "=l,l"(i64 %1) #0
  %7 = lshr exact i64 %0, %6
  %8 = icmp ugt i64 %1, 15
  %9 = trunc i64 %1 to i16
  %10 = call i16 asm "mov.b16 $0, $1;", "=h,h"(i16 %9) #0
  %11 = shl i16 1, %10
  %12 = lshr i64 %0, 3
  %13 = icmp ult i32 %3, 32
  %14 = shl i32 %2, %3
  ret void
}
attributes #0 = { nounwind willreturn memory(none) }
