// The functions that the library exports, for x86-64. They are alike but for their numbers, and
// have no useful names until ForwardingLibrary.java gives them those of the host's driver. So the
// library has exactly the functions of that driver, whatever its version.
#include "slots.h"

// The assembler counts the uses of a macro in \@. The name is long to make room for any real one.
.macro slot exported
  .balign SLOT_BYTES
  .if \exported
    .globl gpu_sched_slot_with_room_for_the_name_of_a_function_that_the_cuda_driver_has_\@
    .type gpu_sched_slot_with_room_for_the_name_of_a_function_that_the_cuda_driver_has_\@, @function
gpu_sched_slot_with_room_for_the_name_of_a_function_that_the_cuda_driver_has_\@:
  .endif
  movl $\@, %r11d
  jmp forward
.endm

  .text
  .balign SLOT_BYTES
  .globl first_slot, intercepted
  .hidden first_slot, intercepted
first_slot:
  .cfi_startproc
  .rept EXPORTED_SLOTS
  slot 1
  .endr
  .rept SLOTS - EXPORTED_SLOTS
  slot 0
  .endr

// Jumps to targets[r11] with the caller's arguments. The first time, resolve(r11) finds it.
forward:
  leaq targets(%rip), %rax
  movq (%rax,%r11,8), %rax
  testq %rax, %rax
  jz 1f
  jmp *%rax
1:
  .irp register, r11, r9, r8, rcx, rdx, rsi, rdi
  pushq %\register
  .cfi_adjust_cfa_offset 8
  .endr
  subq $64, %rsp
  .cfi_adjust_cfa_offset 64
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movq %xmm\n, 8 * \n(%rsp)
  .endr
  movl %r11d, %edi
  call resolve
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movq 8 * \n(%rsp), %xmm\n
  .endr
  addq $64, %rsp
  .cfi_adjust_cfa_offset -64
  .irp register, rdi, rsi, rdx, rcx, r8, r9, r11
  popq %\register
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%rax

// Calls dispatch(r11, arguments) with the first twelve arguments in an array: six from the
// registers and six from the stack. Those that the caller did not pass are garbage, and go unused.
intercepted:
  .rept 6
  pushq 48(%rsp)
  .cfi_adjust_cfa_offset 8
  .endr
  .irp register, r9, r8, rcx, rdx, rsi, rdi, rax  // The last only aligns the stack.
  pushq %\register
  .cfi_adjust_cfa_offset 8
  .endr
  movl %r11d, %edi
  leaq 8(%rsp), %rsi
  call dispatch
  addq $104, %rsp
  .cfi_adjust_cfa_offset -104
  ret
  .cfi_endproc

  .section .note.GNU-stack, "", @progbits
