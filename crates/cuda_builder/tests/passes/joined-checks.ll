; For speed alone.
; CHECK: %fails.check.0 = xor i1 %test.check.0, true
; CHECK: %test.check.1 = icmp uge i64 %i, %m
; CHECK: %fails.check.1 = xor i1 %test.check.1, false
; CHECK: %hidden.check.1 = call i1 asm "", "=b,0"(i1 %fails.check.1)
; CHECK: %any.check.1 = select i1 %any.check.0, i1 true, i1 %hidden.check.1
; CHECK: br i1 %any.check.1, label %trap1, label %second
; CHECK: br label %done
; CHECK-NOT: br i1 %joins
; CHECK: br i1 %other_line
; CHECK: br i1 %loaded_index
; CHECK: br i1 %after_a_store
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
  call void @llvm.trap(), !dbg !11
  unreachable
trap2:
  call void @llvm.trap(), !dbg !12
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
  call void @llvm.trap(), !dbg !21
  unreachable
trap2:
  call void @llvm.trap(), !dbg !22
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
  call void @llvm.trap(), !dbg !31
  unreachable
trap2:
  call void @llvm.trap(), !dbg !32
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
  call void @llvm.trap(), !dbg !41
  unreachable
trap2:
  call void @llvm.trap(), !dbg !42
  unreachable
}
declare void @llvm.trap()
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
