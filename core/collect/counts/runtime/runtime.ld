/* A flat image: code, and then the pages that the process makes writable. */
SECTIONS
{
  .text 0 : { image = .; *(.bootstrap) *(.text .text.* .rodata .rodata.*) }
  . = ALIGN(4096);
  variables = .;
  .bss : { *(.bss .bss.* COMMON) }
  . = ALIGN(4096);
  variables_end = .;
  .data : { *(.data .data.*) }
  ASSERT(SIZEOF(.data) == 0 && variables_end <= 0x10000, "the runtime does not fit its place")
  /DISCARD/ : { *(.eh_frame .note.* .comment) }
}
