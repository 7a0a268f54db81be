define void @f(ptr %p, i32 %i) {
  %sum = add i32 %i, 2
  %signed = sext i32 %sum to i64
  %unsigned = zext i32 %i to i64
  %a = getelementptr inbounds i32, ptr %p, i64 %signed
  %b = getelementptr inbounds i32, ptr %p, i64 %unsigned
  ret void
}

; AFTER
define void @f(ptr %0, i32 %1) {
2:
  %3 = add i32 %1, 2
  %4 = sext i32 %3 to i64
  %5 = zext i32 %1 to i64
  %6 = getelementptr i32, ptr %0, i64 %4
  %7 = getelementptr inbounds i32, ptr %0, i64 %5
  ret void
}
