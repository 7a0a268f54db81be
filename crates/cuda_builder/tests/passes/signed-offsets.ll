; CHECK: %a = getelementptr i32, ptr %p, i64 %signed
; CHECK: %b = getelementptr inbounds i32, ptr %p, i64 %unsigned
define void @f(ptr %p, i32 %i) {
  %signed = sext i32 %i to i64
  %unsigned = zext i32 %i to i64
  %a = getelementptr inbounds i32, ptr %p, i64 %signed
  %b = getelementptr inbounds i32, ptr %p, i64 %unsigned
  ret void
}
