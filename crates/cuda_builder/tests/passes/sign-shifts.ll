; CHECK: %a = shl i32 %x, 31
; CHECK: %b = shl nuw i16 %y, 15
; CHECK: %c = shl i32 %x, %x
; CHECK: %d = shl nsw i32 %x, 30
define void @f(i32 %x, i16 %y) {
  %a = shl nsw i32 %x, 31
  %b = shl nuw nsw i16 %y, 15
  %c = shl nsw i32 %x, %x
  %d = shl nsw i32 %x, 30
  ret void
}
