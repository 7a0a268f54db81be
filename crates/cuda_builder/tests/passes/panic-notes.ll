@text = private constant [3 x i8] c"$\0A{"
define void @f(i1 %fails, i8 %byte, i32 %word) {
  %wide = zext i32 %word to i64
  call void @__cuda_builder.panic.(i1 %fails, i8 %byte, i64 %wide) "message"="{u8 Display} {u64 Debug}"
  call void @__cuda_builder.panic.(ptr @text, i64 3, i32 -1) "message"="{str Display} {i32 Display}"
  unreachable
}
declare void @__cuda_builder.panic.()

; AFTER
define void @f(i1 %0, i8 %1, i32 %2) {
3:
  %4 = zext i32 %2 to i64
  %5 = zext i8 %1 to i16
  call void asm sideeffect "// sim: @$0 panic \22{u8 Display} {u64 Debug}\22, $1, $2;", "b,h,r"(i1 %0, i16 %5, i32 %2)
  call void asm sideeffect "// sim: panic \22\5C044\5Cn{} {i32 Display}\22, -1;", ""()
  call void @llvm.trap()
  unreachable
}
declare void @__cuda_builder.panic.()
