define void @joins(ptr %p, i64 %i, i64 %n, i64 %m) !dbg !10 {
  %a = icmp ult i64 %i, %n
  br i1 %a, label %second, label %trap1
second:
  %x = load i64, ptr %p, align 8
  %joins = icmp uge i64 %i, %m
  br i1 %joins, label %trap2, label %done
done:
  ret void
trap1:
  call void @__cuda_builder.panic.i64(i64 %n), !dbg !11
  unreachable
trap2:
  %length = phi i64 [ %m, %second ]
  %sum = add i64 %length, %x
  call void @__cuda_builder.panic.i64(i64 %sum), !dbg !12
  unreachable
}
define void @other_line(ptr %p, i64 %i, i64 %n, i64 %m) !dbg !20 {
  %a = icmp ult i64 %i, %n
  br i1 %a, label %second, label %trap1
second:
  %x = load i64, ptr %p, align 8
  %other_line = icmp uge i64 %i, %m
  br i1 %other_line, label %trap2, label %done
done:
  ret void
trap1:
  call void @__cuda_builder.panic.(), !dbg !21
  unreachable
trap2:
  call void @__cuda_builder.panic.(), !dbg !22
  unreachable
}
define void @loaded_index(ptr %p, i64 %i, i64 %n, i64 %m) !dbg !30 {
  %a = icmp ult i64 %i, %n
  br i1 %a, label %second, label %trap1
second:
  %x = load i64, ptr %p, align 8
  %loaded_index = icmp uge i64 %x, %m
  br i1 %loaded_index, label %trap2, label %done
done:
  ret void
trap1:
  call void @__cuda_builder.panic.(), !dbg !31
  unreachable
trap2:
  call void @__cuda_builder.panic.(), !dbg !32
  unreachable
}
define void @after_a_store(ptr %p, i64 %i, i64 %n, i64 %m) !dbg !40 {
  %a = icmp ult i64 %i, %n
  br i1 %a, label %second, label %trap1
second:
  store i64 0, ptr %p, align 8
  %after_a_store = icmp uge i64 %i, %m
  br i1 %after_a_store, label %trap2, label %done
done:
  ret void
trap1:
  call void @__cuda_builder.panic.(), !dbg !41
  unreachable
trap2:
  call void @__cuda_builder.panic.(), !dbg !42
  unreachable
}
declare void @__cuda_builder.panic.()
declare void @__cuda_builder.panic.i64(i64)
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: DebugDirectivesOnly)
!2 = !DIFile(filename: "lib.rs", directory: "")
!10 = distinct !DISubprogram(name: "joins", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!11 = !DILocation(line: 1, column: 1, scope: !10)
!12 = !DILocation(line: 1, column: 9, scope: !10)
!20 = distinct !DISubprogram(name: "other_line", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!21 = !DILocation(line: 1, column: 1, scope: !20)
!22 = !DILocation(line: 2, column: 9, scope: !20)
!30 = distinct !DISubprogram(name: "loaded_index", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!31 = !DILocation(line: 1, column: 1, scope: !30)
!32 = !DILocation(line: 1, column: 9, scope: !30)
!40 = distinct !DISubprogram(name: "after_a_store", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!41 = !DILocation(line: 1, column: 1, scope: !40)
!42 = !DILocation(line: 1, column: 9, scope: !40)

; AFTER
define void @joins(ptr %0, i64 %1, i64 %2, i64 %3) !dbg !10 {
4:
  %5 = icmp ult i64 %1, %2
  %6 = icmp ult i64 %1, %2
  %7 = xor i1 %6, true
  %8 = call i1 asm "", "=b,0"(i1 %7)
  %9 = icmp uge i64 %1, %3
  %10 = xor i1 %9, false
  %11 = call i1 asm "", "=b,0"(i1 %10)
  %12 = select i1 %8, i1 true, i1 %11
  br i1 %12, label %21, label %13
13:
  %14 = load i64, ptr %0, align 8
  %15 = icmp uge i64 %1, %3
  br label %16
16:
  ret void
17:
  call void @__cuda_builder.panic.i64(i64 %2), !dbg !11
  unreachable
18:
  %19 = phi i64
  %20 = add i64 %19, %14
  call void @__cuda_builder.panic.i64(i64 %20), !dbg !12
  unreachable
21:
  call void @__cuda_builder.panic.i64(i1 %8, i64 %2), !dbg !11
  %22 = load i64, ptr %0, align 8
  %23 = icmp uge i64 %1, %3
  %24 = add i64 %3, %22
  call void @__cuda_builder.panic.i64(i64 %24), !dbg !12
  unreachable
}
define void @other_line(ptr %0, i64 %1, i64 %2, i64 %3) !dbg !20 {
4:
  %5 = icmp ult i64 %1, %2
  br i1 %5, label %6, label %10
6:
  %7 = load i64, ptr %0, align 8
  %8 = icmp uge i64 %1, %3
  br i1 %8, label %11, label %9
9:
  ret void
10:
  call void @__cuda_builder.panic.(), !dbg !21
  unreachable
11:
  call void @__cuda_builder.panic.(), !dbg !22
  unreachable
}
define void @loaded_index(ptr %0, i64 %1, i64 %2, i64 %3) !dbg !30 {
4:
  %5 = icmp ult i64 %1, %2
  br i1 %5, label %6, label %10
6:
  %7 = load i64, ptr %0, align 8
  %8 = icmp uge i64 %7, %3
  br i1 %8, label %11, label %9
9:
  ret void
10:
  call void @__cuda_builder.panic.(), !dbg !31
  unreachable
11:
  call void @__cuda_builder.panic.(), !dbg !32
  unreachable
}
define void @after_a_store(ptr %0, i64 %1, i64 %2, i64 %3) !dbg !40 {
4:
  %5 = icmp ult i64 %1, %2
  br i1 %5, label %6, label %9
6:
  store i64 0, ptr %0, align 8
  %7 = icmp uge i64 %1, %3
  br i1 %7, label %10, label %8
8:
  ret void
9:
  call void @__cuda_builder.panic.(), !dbg !41
  unreachable
10:
  call void @__cuda_builder.panic.(), !dbg !42
  unreachable
}
declare void @__cuda_builder.panic.()
declare void @__cuda_builder.panic.i64(i64)
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: DebugDirectivesOnly)
!2 = !DIFile(filename: "lib.rs", directory: "")
!10 = distinct !DISubprogram(name: "joins", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!11 = !DILocation(line: 1, column: 1, scope: !10)
!12 = !DILocation(line: 1, column: 9, scope: !10)
!20 = distinct !DISubprogram(name: "other_line", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!21 = !DILocation(line: 1, column: 1, scope: !20)
!22 = !DILocation(line: 2, column: 9, scope: !20)
!30 = distinct !DISubprogram(name: "loaded_index", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!31 = !DILocation(line: 1, column: 1, scope: !30)
!32 = !DILocation(line: 1, column: 9, scope: !30)
!40 = distinct !DISubprogram(name: "after_a_store", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!41 = !DILocation(line: 1, column: 1, scope: !40)
!42 = !DILocation(line: 1, column: 9, scope: !40)
