; Only a narrowed sum that is part of an address is hidden.
define void @f(ptr %p, i32 %x) {
  %sum = add nuw nsw i32 %x, 3
  %narrow = trunc i32 %sum to i8
  %index = sext i8 %narrow to i64
  %a = getelementptr i32, ptr %p, i64 %index
  %other = trunc i32 %sum to i16
  store i16 %other, ptr %a, align 2
  ret void
}

; AFTER
define void @f(ptr %0, i32 %1) {
2:
  %3 = add nuw nsw i32 %1, 3
  %4 = freeze i32 %3
  %5 = trunc i32 %4 to i8
  %6 = sext i8 %5 to i64
  %7 = getelementptr i32, ptr %0, i64 %6
  %8 = trunc i32 %3 to i16
  store i16 %8, ptr %7, align 2
  ret void
}
