!0 = distinct !{!0, !1, !2}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = !{!"cuda_builder.unroll.count", i32 8}
!3 = distinct !{!3, !1}

; AFTER
!0 = distinct !{!0, !2}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = !{!"llvm.loop.unroll.count", i32 8}
!3 = distinct !{!3, !1}
