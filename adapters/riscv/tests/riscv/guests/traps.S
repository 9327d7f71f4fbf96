// Never run: traces.rs makes up its program counters. It is linked at 0x1000, without compression.
.globl _start
_start:
    jal work            // 0x1000
    nop                 // 0x1004
work:
    nop                 // 0x1008
    ecall               // 0x100c
    jal leaf            // 0x1010
    jalr a0             // 0x1014
    ret                 // 0x1018
leaf:
    nop                 // 0x101c
    ret                 // 0x1020
handler:
    jal leaf            // 0x1024
    mret                // 0x1028
