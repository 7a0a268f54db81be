declare void @"__cuda_builder.panic."() noreturn

define ptx_kernel void @"k$compact"(ptr %ids, i32 %len, i1 %again) {
  br label %loop
loop:
  %id = load i32, ptr %ids
  %fits = icmp ult i32 %id, %len
  br i1 %fits, label %latch, label %fail
latch:
  br i1 %again, label %loop, label %done
fail:
  call void @"__cuda_builder.panic."() "passes-zeros"
  unreachable
done:
  ret void
}

; AFTER
declare void @"__cuda_builder.panic."() #0
define ptx_kernel void @"k$compact"(ptr %0, i32 %1, i1 %2) {
3:
  br label %4
4:
  %5 = load i32, ptr %0
  %6 = icmp ult i32 %5, %1
  br i1 %6, label %7, label %8
7:
  br i1 %2, label %4, label %9, !llvm.loop !0
8:
  call void @"__cuda_builder.panic."() #1
  unreachable
9:
  ret void
}
attributes #0 = { noreturn }
attributes #1 = { "passes-zeros" }

!0 = distinct !{!0, !{!"llvm.loop.unroll.count", i32 8}, !{!"llvm.loop.unroll.followup_remainder", !{!"llvm.loop.unroll.count", i32 4}}}
