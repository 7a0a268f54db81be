@tile = internal global [4 x i8] undef, section ".shared", align 4
@table = global [4 x i8] zeroinitializer, section ".constant", align 4
@count = internal global [4 x i8] zeroinitializer, align 4
define void @f() {
  store i32 1, ptr @tile, align 4
  ret void
}

; AFTER
@tile = internal addrspace(3) global [4 x i8] undef, align 4
@table = addrspace(4) externally_initialized global [4 x i8] zeroinitializer, align 4
@count = internal addrspace(1) global [4 x i8] zeroinitializer, align 4
define void @f() {
0:
  store i32 1, ptr addrspacecast (ptr addrspace(3) @"tile" to ptr), align 4
  ret void
}
