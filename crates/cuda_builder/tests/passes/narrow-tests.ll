define void @f(i32 %x32, i32 %n32, i32 %any32) {
  %x = zext nneg i32 %x32 to i64
  %n = zext nneg i32 %n32 to i64
  %any = zext i32 %any32 to i64
  %last = add i64 %n, -1
  %next = add i64 %x, 1
  %past = add i64 %x, 2
  %inside = icmp ult i32 %x32, %n32
  %inner = icmp ne i64 %x, %last
  %both = and i1 %inside, %inner
  br i1 %both, label %then, label %end
then:
  %proved = icmp ult i64 %next, %n
  %natural = icmp slt i64 %past, %n
  %mixed = icmp ult i64 %past, %last
  %wide = icmp ult i64 %next, %any
  %used = and i1 %proved, %natural
  br label %end
end:
  ret void
}

; AFTER
define void @"f"(i32 %0, i32 %1, i32 %2) {
3:
  %4 = zext nneg i32 %0 to i64
  %5 = zext nneg i32 %1 to i64
  %6 = zext i32 %2 to i64
  %7 = add i64 %5, -1
  %8 = add i64 %4, 1
  %9 = add i64 %4, 2
  %10 = icmp ult i32 %0, %1
  %11 = add i32 %1, -1
  %12 = icmp ne i32 %0, %11
  %13 = and i1 %10, %12
  br i1 %13, label %14, label %20
14:
  %15 = add i32 %0, 2
  %16 = icmp ult i32 %15, %1
  %17 = icmp ult i64 %9, %7
  %18 = icmp ult i64 %8, %6
  %19 = and i1 true, %16
  br label %20
20:
  ret void
}
