; A fill of any length: pairs, then the odd byte.
; A long move: a loop for each direction.
; A short copy: all loads, then all stores.
define void @f(ptr %a, ptr %b, ptr addrspace(3) %s, i64 %n) {
  tail call void @llvm.memcpy.p0.p0.i64(ptr align 32 %a, ptr nonnull align 16 %b, i64 20, i1 false)
  call void @llvm.memmove.p0.p3.i64(ptr align 4 %a, ptr addrspace(3) align 4 %s, i64 256, i1 false)
  call void @llvm.memset.p0.i64(ptr align 2 %a, i8 7, i64 %n, i1 true)
  ret void
}

; AFTER
define void @f(ptr %0, ptr %1, ptr addrspace(3) %2, i64 %3) {
4:
  %5 = getelementptr inbounds i8, ptr %1, i64 0
  %6 = getelementptr inbounds i8, ptr %5, i64 0
  %7 = load i64, ptr %6, align 16
  %8 = getelementptr inbounds i8, ptr %1, i64 0
  %9 = getelementptr inbounds i8, ptr %8, i64 8
  %10 = load i64, ptr %9, align 8
  %11 = getelementptr inbounds i8, ptr %1, i64 0
  %12 = getelementptr inbounds i8, ptr %11, i64 16
  %13 = load i32, ptr %12, align 16
  %14 = getelementptr inbounds i8, ptr %0, i64 0
  %15 = getelementptr inbounds i8, ptr %14, i64 0
  store i64 %7, ptr %15, align 16
  %16 = getelementptr inbounds i8, ptr %0, i64 0
  %17 = getelementptr inbounds i8, ptr %16, i64 8
  store i64 %10, ptr %17, align 8
  %18 = getelementptr inbounds i8, ptr %0, i64 0
  %19 = getelementptr inbounds i8, ptr %18, i64 16
  store i32 %13, ptr %19, align 16
  %20 = addrspacecast ptr addrspace(3) %2 to ptr
  %21 = icmp ugt ptr %0, %20
  br i1 %21, label %22, label %24
22:
  %23 = icmp eq i64 0, 256
  br i1 %23, label %32, label %31
24:
  %25 = icmp eq i64 0, 256
  br i1 %25, label %61, label %60
26:
  %27 = zext i8 7 to i64
  %28 = mul i64 %27, 72340172838076673
  %29 = and i64 %3, -2
  %30 = icmp eq i64 0, %29
  br i1 %30, label %90, label %89
31:
  br label %33
32:
  br label %59
33:
  br label %34
34:
  %35 = phi i64 [ 256, %33 ], [ %36, %34 ]
  %36 = sub nuw i64 %35, 16
  %37 = getelementptr inbounds i8, ptr addrspace(3) %2, i64 %36
  %38 = getelementptr inbounds i8, ptr addrspace(3) %37, i64 0
  %39 = load i32, ptr addrspace(3) %38, align 4
  %40 = getelementptr inbounds i8, ptr addrspace(3) %2, i64 %36
  %41 = getelementptr inbounds i8, ptr addrspace(3) %40, i64 4
  %42 = load i32, ptr addrspace(3) %41, align 4
  %43 = getelementptr inbounds i8, ptr addrspace(3) %2, i64 %36
  %44 = getelementptr inbounds i8, ptr addrspace(3) %43, i64 8
  %45 = load i32, ptr addrspace(3) %44, align 4
  %46 = getelementptr inbounds i8, ptr addrspace(3) %2, i64 %36
  %47 = getelementptr inbounds i8, ptr addrspace(3) %46, i64 12
  %48 = load i32, ptr addrspace(3) %47, align 4
  %49 = getelementptr inbounds i8, ptr %0, i64 %36
  %50 = getelementptr inbounds i8, ptr %49, i64 0
  store i32 %39, ptr %50, align 4
  %51 = getelementptr inbounds i8, ptr %0, i64 %36
  %52 = getelementptr inbounds i8, ptr %51, i64 4
  store i32 %42, ptr %52, align 4
  %53 = getelementptr inbounds i8, ptr %0, i64 %36
  %54 = getelementptr inbounds i8, ptr %53, i64 8
  store i32 %45, ptr %54, align 4
  %55 = getelementptr inbounds i8, ptr %0, i64 %36
  %56 = getelementptr inbounds i8, ptr %55, i64 12
  store i32 %48, ptr %56, align 4
  %57 = icmp eq i64 %36, 0
  br i1 %57, label %58, label %34
58:
  br label %32
59:
  br label %26
60:
  br label %62
61:
  br label %88
62:
  br label %63
63:
  %64 = phi i64 [ 0, %62 ], [ %65, %63 ]
  %65 = add nuw i64 %64, 16
  %66 = getelementptr inbounds i8, ptr addrspace(3) %2, i64 %64
  %67 = getelementptr inbounds i8, ptr addrspace(3) %66, i64 0
  %68 = load i32, ptr addrspace(3) %67, align 4
  %69 = getelementptr inbounds i8, ptr addrspace(3) %2, i64 %64
  %70 = getelementptr inbounds i8, ptr addrspace(3) %69, i64 4
  %71 = load i32, ptr addrspace(3) %70, align 4
  %72 = getelementptr inbounds i8, ptr addrspace(3) %2, i64 %64
  %73 = getelementptr inbounds i8, ptr addrspace(3) %72, i64 8
  %74 = load i32, ptr addrspace(3) %73, align 4
  %75 = getelementptr inbounds i8, ptr addrspace(3) %2, i64 %64
  %76 = getelementptr inbounds i8, ptr addrspace(3) %75, i64 12
  %77 = load i32, ptr addrspace(3) %76, align 4
  %78 = getelementptr inbounds i8, ptr %0, i64 %64
  %79 = getelementptr inbounds i8, ptr %78, i64 0
  store i32 %68, ptr %79, align 4
  %80 = getelementptr inbounds i8, ptr %0, i64 %64
  %81 = getelementptr inbounds i8, ptr %80, i64 4
  store i32 %71, ptr %81, align 4
  %82 = getelementptr inbounds i8, ptr %0, i64 %64
  %83 = getelementptr inbounds i8, ptr %82, i64 8
  store i32 %74, ptr %83, align 4
  %84 = getelementptr inbounds i8, ptr %0, i64 %64
  %85 = getelementptr inbounds i8, ptr %84, i64 12
  store i32 %77, ptr %85, align 4
  %86 = icmp eq i64 %65, 256
  br i1 %86, label %87, label %63
87:
  br label %61
88:
  br label %26
89:
  br label %92
90:
  %91 = icmp eq i64 %29, %3
  br i1 %91, label %102, label %101
92:
  br label %93
93:
  %94 = phi i64 [ 0, %92 ], [ %95, %93 ]
  %95 = add nuw i64 %94, 2
  %96 = trunc i64 %28 to i16
  %97 = getelementptr inbounds i8, ptr %0, i64 %94
  %98 = getelementptr inbounds i8, ptr %97, i64 0
  store volatile i16 %96, ptr %98, align 2
  %99 = icmp eq i64 %95, %29
  br i1 %99, label %100, label %93
100:
  br label %90
101:
  br label %103
102:
  ret void
103:
  br label %104
104:
  %105 = phi i64 [ %29, %103 ], [ %106, %104 ]
  %106 = add nuw i64 %105, 1
  %107 = trunc i64 %28 to i8
  %108 = getelementptr inbounds i8, ptr %0, i64 %105
  %109 = getelementptr inbounds i8, ptr %108, i64 0
  store volatile i8 %107, ptr %109, align 1
  %110 = icmp eq i64 %106, %3
  br i1 %110, label %111, label %104
111:
  br label %102
}
