// Each way that control can go, with counts that can be read off. -DCASE=NAME chooses one.
// With -mno-relax, `call`, `tail` and `la` are two instructions each.
.macro function name
.globl \name
.type \name, @function
\name:
.endm

function _start
    jal CASE
    li a0, 0
    li a7, 93
    ecall

function leaf
    nop
    ret

function calls
    mv s0, ra
    jal leaf
    call leaf
    la a0, leaf
    jalr a0
    jal 1f              // reads the program counter
1:  mv ra, s0
    ret

function tail_calls
    mv s0, ra
    li a0, 1000
    jal ping
    jal leaf
    mv ra, s0
    ret

function ping
    addi a0, a0, -1
    j pong

function pong
    beqz a0, 1f
    tail ping
1:  ret

function jump_tables
    mv s0, ra
    la a0, 1f
    jr a0
1:  la t0, 2f
    jr t0               // looks like a return
2:  jal leaf
    mv ra, s0
    ret

function millicode
    jal t0, __riscv_save_0
    jal leaf
    tail __riscv_restore_0

function __riscv_save_0
    mv s0, ra
    jr t0

function __riscv_restore_0
    mv ra, s0
    ret

function long_jumps
    mv s0, ra
    li s2, 100
    jal setjmp
    addi s2, s2, -1
    beqz s2, 1f
    jal thrower
    unimp
1:  jal leaf
    mv ra, s0
    ret

function setjmp
    mv s1, ra
    ret

function thrower
    jal longjmp         // its return address is the start of the next function

function longjmp
    mv ra, s1
    ret

function lost
    la ra, 1f
    ret

function never_called
    unimp
1:  jal leaf
    li a0, 0
    li a7, 93
    ecall

function endless_loop
    j endless_loop

function endless_recursion
    jal endless_recursion

function null_call
    jalr ra, 0(zero)

function illegal
    .word 0xffffffff

function wild_load
    lw a0, 8(zero)

function unknown_call
    li a7, 1234
    ecall

function breakpoint
    ebreak

function failing
    li a0, 3
    li a7, 93
    ecall

function outer
    mv s0, ra
    jal far_tail_call
    mv ra, s0
    ret

function only_jumped_to
    ret

function far_tail_call
    tail only_jumped_to
