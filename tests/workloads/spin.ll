; A loop for `lli` to compile, with no frame pointer. Its lines are those of an imagined spin.c.
define i64 @spin(i64 %turns) noinline !dbg !3 {
entry:
  br label %loop, !dbg !5
loop:
  %turn = phi i64 [0, %entry], [%next, %loop]
  call void asm sideeffect "", ""(), !dbg !6
  %next = add i64 %turn, 1, !dbg !6
  %again = icmp ult i64 %next, %turns, !dbg !6
  br i1 %again, label %loop, label %end, !dbg !6
end:
  ret i64 %next, !dbg !7
}

define i32 @main() {
  call i64 @spin(i64 1500000000)
  ret i32 0
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "spin.c", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "spin", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILocation(line: 2, scope: !3)
!7 = !DILocation(line: 3, scope: !3)
