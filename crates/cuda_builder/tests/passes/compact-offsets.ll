declare i64 @"gpu_kernel$compact$offset"(i64)
declare i32 @"gpu_kernel$compact$low_half"(i64)

define i64 @f(i32 %y32, i64 %x, i64 %stride) {
  %low = call i32 @"gpu_kernel$compact$low_half"(i64 %stride)
  %y = zext i32 %y32 to i64
  %up = add i64 %y, -1
  %row = mul i64 %up, %stride
  %right = add i64 %x, 1
  %sum = add i64 %row, %right
  %near = call i64 @"gpu_kernel$compact$offset"(i64 %sum)
  %large = add i64 %x, 100000000
  %far = call i64 @"gpu_kernel$compact$offset"(i64 %large)
  %both = add i64 %near, %far
  ret i64 %both
}

; AFTER
declare i64 @"gpu_kernel$compact$offset"(i64 %0)
declare i32 @"gpu_kernel$compact$low_half"(i64 %0)
define i64 @"f"(i32 %0, i64 %1, i64 %2) {
3:
  %4 = trunc i64 %2 to i32
  %5 = zext i32 %0 to i64
  %6 = add i64 %5, -1
  %7 = mul i64 %6, %2
  %8 = add i64 %1, 1
  %9 = add i64 %7, %8
  %10 = trunc i64 %2 to i32
  %11 = mul i32 %0, %10
  %12 = trunc i64 %1 to i32
  %13 = add i32 %11, %12
  %14 = trunc i64 %2 to i32
  %15 = mul i32 %14, -1
  %16 = add i32 %13, %15
  %17 = sext i32 %16 to i64
  %18 = add i64 %17, 1
  %19 = add i64 %1, 100000000
  %20 = trunc i64 %1 to i32
  %21 = add i32 100000000, %20
  %22 = sext i32 %21 to i64
  %23 = add i64 %18, %22
  ret i64 %23
}
