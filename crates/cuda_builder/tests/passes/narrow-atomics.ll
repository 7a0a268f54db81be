define { i16, i1 } @f(ptr %p, i8 %x, i16 %y) {
  %a = atomicrmw add ptr %p, i8 %x monotonic, align 1
  %b = atomicrmw or ptr %p, i8 %a monotonic, align 1
  %c = cmpxchg ptr %p, i16 1, i16 %y release acquire, align 2
  ret { i16, i1 } %c
}

; AFTER
define { i16, i1 } @f(ptr %0, i8 %1, i16 %2) {
3:
  %4 = load volatile i8, ptr %0
  %5 = call ptr @llvm.ptrmask.p0.i64(ptr %0, i64 -4)
  %6 = ptrtoint ptr %0 to i32
  %7 = and i32 %6, 3
  %8 = shl i32 %7, 3
  %9 = zext i8 %4 to i32
  %10 = shl i32 %9, %8
  br label %11
11:
  br label %12
12:
  %13 = phi i32 [ %10, %11 ], [ %26, %12 ]
  %14 = lshr i32 %13, %8
  %15 = trunc i32 %14 to i8
  %16 = add i8 %15, %1
  %17 = xor i8 %15, %15
  %18 = zext i8 %17 to i32
  %19 = shl i32 %18, %8
  %20 = xor i32 %13, %19
  %21 = xor i8 %15, %16
  %22 = zext i8 %21 to i32
  %23 = shl i32 %22, %8
  %24 = xor i32 %13, %23
  %25 = cmpxchg ptr %5, i32 %20, i32 %24 monotonic monotonic
  %26 = extractvalue { i32, i1 } %25, 0
  %27 = icmp eq i32 %26, %20
  %28 = lshr i32 %26, %8
  %29 = trunc i32 %28 to i8
  %30 = icmp ne i8 %29, %29
  %31 = or i1 %27, %30
  br i1 %31, label %32, label %12
32:
  %33 = load volatile i8, ptr %0
  %34 = atomicrmw or ptr %0, i8 %29 monotonic, align 1
  %35 = load volatile i16, ptr %0
  %36 = call ptr @llvm.ptrmask.p0.i64(ptr %0, i64 -4)
  %37 = ptrtoint ptr %0 to i32
  %38 = and i32 %37, 3
  %39 = shl i32 %38, 3
  %40 = zext i16 %35 to i32
  %41 = shl i32 %40, %39
  br label %42
42:
  br label %43
43:
  %44 = phi i32 [ %41, %42 ], [ %56, %43 ]
  %45 = lshr i32 %44, %39
  %46 = trunc i32 %45 to i16
  %47 = xor i16 %46, 1
  %48 = zext i16 %47 to i32
  %49 = shl i32 %48, %39
  %50 = xor i32 %44, %49
  %51 = xor i16 %46, %2
  %52 = zext i16 %51 to i32
  %53 = shl i32 %52, %39
  %54 = xor i32 %44, %53
  %55 = cmpxchg ptr %36, i32 %50, i32 %54 release acquire
  %56 = extractvalue { i32, i1 } %55, 0
  %57 = icmp eq i32 %56, %50
  %58 = lshr i32 %56, %39
  %59 = trunc i32 %58 to i16
  %60 = icmp ne i16 %59, 1
  %61 = insertvalue { i16, i1 } poison, i16 %59, 0
  %62 = insertvalue { i16, i1 } %61, i1 %57, 1
  %63 = or i1 %57, %60
  br i1 %63, label %64, label %43
64:
  ret { i16, i1 } %62
}
