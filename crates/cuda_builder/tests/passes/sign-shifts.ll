define void @f(i32 %x, i16 %y) {
  %a = shl nsw i32 %x, 31
  %b = shl nuw nsw i16 %y, 15
  %c = shl nsw i32 %x, %x
  %d = shl nsw i32 %x, 30
  %wide = sext i32 %a to i64
  ret void
}

; AFTER
define void @f(i32 %0, i16 %1) {
2:
  %3 = shl i32 %0, 31
  %4 = shl nuw i16 %1, 15
  %5 = shl i32 %0, %0
  %6 = shl nsw i32 %0, 30
  %7 = sext i32 %3 to i64
  ret void
}
